-- What Adit needs in Oracle's redo. This SQL has not been tested on an Oracle server.
-- Run it as SYSDBA, in the root container if there are containers. The database must be in ARCHIVELOG mode.

-- Without this, a change does not say which columns it has.
ALTER DATABASE ADD SUPPLEMENTAL LOG DATA;
-- Without this, a NOLOGGING load leaves no rows in the log.
ALTER DATABASE FORCE LOGGING;
ALTER SYSTEM SET DB_BLOCK_CHECKSUM = TYPICAL;

-- Then, in the tables' container and before the dictionary is exported, for whole rows in updates:
-- ALTER TABLE owner.name ADD SUPPLEMENTAL LOG DATA (ALL) COLUMNS;
