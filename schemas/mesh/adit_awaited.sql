CREATE TABLE adit_awaited (
  pipeline text NOT NULL,
  peer text NOT NULL,
  peer_scn bigint NOT NULL,
  tokens text NOT NULL,
  CONSTRAINT adit_made CHECK (1 = 1)
)
