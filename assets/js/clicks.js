// A double click on a button that changes stored work acts once. Its second half would repeat the change, or land on
// whatever has moved under the mouse, even on the next page.
// The account pages include this file as it is, so it imports nothing.
addEventListener(
  "click",
  (event) => {
    const [DOUBLE_CLICK_TIME, SLIP] = [500, 6]; // ms and pixels
    const { time, x, y } = JSON.parse(sessionStorage.getItem("gw-click") ?? "{}");
    const repeated = event.detail > 1 || Date.now() - time < DOUBLE_CLICK_TIME;
    if (event.detail && repeated && Math.hypot(event.screenX - x, event.screenY - y) < SLIP) {
      event.preventDefault();
      event.stopImmediatePropagation();
    } else if (event.target instanceof Element && event.target.closest("[data-once], form button")) {
      sessionStorage.setItem("gw-click", JSON.stringify({ time: Date.now(), x: event.screenX, y: event.screenY }));
    } else sessionStorage.removeItem("gw-click");
  },
  true,
);
