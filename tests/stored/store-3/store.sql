BEGIN TRANSACTION;
CREATE TABLE datasets (
        id TEXT PRIMARY KEY,
        name TEXT NOT NULL,
        path TEXT NOT NULL,  -- relative to the store for uploads
        size INTEGER NOT NULL,
        owner INTEGER NOT NULL,  -- 0 where there are no accounts
        shared INTEGER NOT NULL DEFAULT 0,
        deleted REAL,  -- when
        created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
    , erased INTEGER NOT NULL DEFAULT 0);
INSERT INTO "datasets" VALUES('2f3cd6284ea538d7dedf4b93','mine.csv','uploads/2f3cd6284ea538d7dedf4b93',1778,0,0,NULL,'2027-01-02 10:48:03',0);
CREATE TABLE entries (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        dataset TEXT NOT NULL,
        author INTEGER NOT NULL,
        name TEXT NOT NULL,
        kind TEXT NOT NULL,
        summary TEXT NOT NULL,
        location TEXT NOT NULL,  -- JSON: column name to value
        view TEXT NOT NULL,  -- JSON
        created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
        deleted INTEGER NOT NULL DEFAULT 0
    , credit TEXT NOT NULL DEFAULT '');
INSERT INTO "entries" VALUES(1,'2f3cd6284ea538d7dedf4b93',0,'Kept','peak','A peak, near the middle, with about 141 rows.','{"log a": -0.07396008158944788, "log b": -0.0014815561943525436}','{"source": {"dataset": "2f3cd6284ea538d7dedf4b93", "sheet": null, "separator": null, "decimal": null, "header": null, "missing_codes": [], "recipe": [{"kind": "log", "columns": ["a", "b"], "cofactor": 150.0}], "columns": null, "label": null, "id": null}, "center": [-0.07396008158944788, -0.0014815561943525436], "width": [0.36951650531731156, 0.373164296157525], "ignored": [false, false], "tilt": null, "plane": "columns", "x": 0, "y": 1, "mirrored": [false, false], "held": {"directions": [[1.0, 0.0], [0.0, 1.0]], "coordinates": [[1.0, 0.0], [0.0, 1.0]], "box": [[-1.120525885392758, 1.141201556077074], [-0.976571292299306, 1.1415067493177213]], "titles": ["log a", "log b"], "lasting": true}, "fade": 0.5, "color": "\u0001members", "stride": 0, "feature": {"origin": "climb", "start": {"center": [-0.07130108769839269, 0.040173144371081417], "root": [[2.7062390599880755, 0.0], [0.0, 2.6797847765635834]]}, "alpha": null, "n_w": null, "kind": "peak", "location": [-0.07396008158944788, -0.0014815561943525436], "mass": 0.9398421613982859}, "check": null}','2027-01-02 10:48:03',0,'');
CREATE TABLE findings (digest TEXT PRIMARY KEY, finding BLOB NOT NULL, time REAL NOT NULL);
CREATE TABLE links (token TEXT PRIMARY KEY, user INTEGER, admin INTEGER NOT NULL, expires REAL NOT NULL, spent INTEGER NOT NULL DEFAULT 0, invitee TEXT NOT NULL DEFAULT '');
CREATE TABLE notes (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        entry INTEGER NOT NULL,
        author INTEGER NOT NULL,
        credit TEXT NOT NULL DEFAULT '',
        text TEXT NOT NULL,
        created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
        deleted REAL NOT NULL DEFAULT 0  -- when, as for entries
    );
INSERT INTO "notes" VALUES(1,1,0,'','A note','2027-01-02 10:48:03',0.0);
CREATE TABLE resets (user INTEGER NOT NULL, asker TEXT NOT NULL, time REAL NOT NULL);
CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE shared_logs (dataset TEXT NOT NULL, author INTEGER NOT NULL, PRIMARY KEY (dataset, author));
CREATE TABLE users (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL,
        folded TEXT NOT NULL UNIQUE,  -- the name, without letter case
        password TEXT NOT NULL DEFAULT '',  -- a salted hash
        stamp TEXT NOT NULL DEFAULT '',
        admin INTEGER NOT NULL,
        removed INTEGER NOT NULL DEFAULT 0
    );
CREATE TABLE visits (
        user INTEGER NOT NULL,
        dataset TEXT NOT NULL,
        view TEXT NOT NULL,  -- JSON
        time REAL NOT NULL,
        PRIMARY KEY (user, dataset)
    );
INSERT INTO "visits" VALUES(0,'2f3cd6284ea538d7dedf4b93','{"source": {"dataset": "2f3cd6284ea538d7dedf4b93", "sheet": null, "separator": null, "decimal": null, "header": null, "missing_codes": [], "recipe": [{"kind": "log", "columns": ["a", "b"], "cofactor": 150.0}], "columns": null, "label": null, "id": null}, "center": [-0.07396008158944788, -0.0014815561943525436], "width": [0.36951650531731156, 0.373164296157525], "ignored": [false, false], "tilt": null, "plane": "columns", "x": 0, "y": 1, "mirrored": [false, false], "held": {"directions": [[1.0, 0.0], [0.0, 1.0]], "coordinates": [[1.0, 0.0], [0.0, 1.0]], "box": [[-1.120525885392758, 1.141201556077074], [-0.976571292299306, 1.1415067493177213]], "titles": ["log a", "log b"], "lasting": true}, "fade": 0.5, "color": "\u0001members", "stride": 0, "feature": {"origin": "climb", "start": {"center": [-0.07130108769839269, 0.040173144371081417], "root": [[2.7062390599880755, 0.0], [0.0, 2.6797847765635834]]}, "alpha": null, "n_w": null, "kind": "peak", "location": [-0.07396008158944788, -0.0014815561943525436], "mass": 0.9398421613982859}, "check": null}',1798894635.29952);
CREATE INDEX entries_by_dataset ON entries (dataset);
CREATE INDEX notes_by_entry ON notes (entry);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('entries',1);
INSERT INTO "sqlite_sequence" VALUES('notes',1);
COMMIT;
PRAGMA user_version = 3;
