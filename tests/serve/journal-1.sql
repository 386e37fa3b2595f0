-- A journal as version 1 wrote it, which every later release must open.
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE arrivals (
    seq INTEGER PRIMARY KEY, time REAL NOT NULL, kind TEXT NOT NULL, subject TEXT NOT NULL,
    assessor TEXT NOT NULL, label TEXT, confidence REAL, details TEXT, gain INTEGER NOT NULL
);
INSERT INTO "arrivals" VALUES(1,1.79889565485622215275e+09,'vote','i0','dee','cat',NULL,NULL,1);
INSERT INTO "arrivals" VALUES(2,1.79889565524686312674e+09,'vote','i1','dee','dog',NULL,NULL,1);
INSERT INTO "arrivals" VALUES(3,1.79889565532124257084e+09,'vote','i1','dee',NULL,NULL,NULL,-1);
INSERT INTO "arrivals" VALUES(4,1.79889565541212058073e+09,'answer','i2','','emu',NULL,'{"before": null, "how": "review"}',0);
CREATE TABLE fits (votes INTEGER PRIMARY KEY, expected REAL, low REAL, high REAL);
INSERT INTO "fits" VALUES(1,2.92764263947335900972e-01,1.37700789345846247996e-02,6.66666666666666629659e-01);
CREATE TABLE people (
    name TEXT PRIMARY KEY, token_hash TEXT UNIQUE, paused INTEGER NOT NULL DEFAULT 0,
    quota INTEGER, answered INTEGER NOT NULL DEFAULT 0, skipped INTEGER NOT NULL DEFAULT 0,
    last TEXT, last_seen REAL
);
INSERT INTO "people" VALUES('owner',NULL,0,NULL,0,0,NULL,NULL);
INSERT INTO "people" VALUES('dee','7d9bd3fc72078867590fa842a3c3036951ce5c15386262741ca49a39c745b206',0,NULL,1,0,NULL,1.79889565532130789758e+09);
CREATE TABLE questions (
    id TEXT PRIMARY KEY, assessor TEXT NOT NULL, subject TEXT NOT NULL, answer TEXT
) WITHOUT ROWID;
INSERT INTO "questions" VALUES('0d0bb78561d4cd9acac9152a','dee','i2',NULL);
INSERT INTO "questions" VALUES('48e8eed5a72b5dda26905d4b','dee','i1',NULL);
INSERT INTO "questions" VALUES('503117335a288a8d0bb16ec2','dee','i0','"cat"');
CREATE TABLE requests (
    caller TEXT, key TEXT, digest TEXT NOT NULL, PRIMARY KEY (caller, key)
) WITHOUT ROWID;
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "settings" VALUES('salt','"fce80dfe59043dcb85151bc17c5bf409"');
INSERT INTO "settings" VALUES('instructions','"Name the pet."');
CREATE INDEX arrivals_by_subject ON arrivals (subject, assessor);
CREATE INDEX answers ON arrivals (seq) WHERE kind = 'answer';
COMMIT;
