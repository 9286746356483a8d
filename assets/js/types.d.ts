// What the server sends. The Python models in gw_app/state/ and gw_app/web/ui/ are the source.

type Source = { dataset: string };
type View = { source: Source };
type Page = { tab: string; view: View | null } & Record<string, unknown>;
type Edit = { name: string; tab?: string; index?: number; value?: unknown };
type Described = string | [string, Record<string, string>, Described[]];

type Scale = { title: string; ticks: [number, string][] };
type Mark = { places: ArrayLike<number>; style: string; text?: string; opacity: number; pick?: number | null };
type Dots = {
  places: Float32Array;
  opacity: Float32Array;
  rows: Uint32Array;
  colors?: Uint8Array;
  legend: string[];
  ramp: boolean;
};
type Heat = { levels: Uint8Array; bar?: Scale };
type Picture = { x?: Scale; y?: Scale; title: string; dots?: Dots; heat?: Heat; marks: Mark[] };
type Box = Record<"left" | "top" | "right" | "width" | "height", number> & Record<"x" | "y", (at: number) => number>;
type Figure = { data: object[]; layout: { height?: number; meta: string } };

type Frame = {
  page: Page;
  text: Record<string, string>;
  panels: Record<string, Described[]>;
  pictures: Record<string, Picture>;
  figures: Record<string, Figure | null>;
  controls: Record<string, string | number | boolean>;
  bands: ([number, number] | null)[];
  estimate: boolean;
  entry?: { id: number; name: string; draft: string } | null;
};

declare const dash_clientside: { set_props(id: string, props: object): void };
declare const Plotly: { toImage(figure: object, options: object): Promise<string> };
