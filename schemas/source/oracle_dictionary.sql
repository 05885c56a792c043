-- Exports the dictionary that Adit needs to read Oracle's redo. It has not been tested on an Oracle server.
-- It only reads. Run it with SQL*Plus as SYSDBA on Oracle 12.2 or later, in the container of the tables:
--
--   NLS_LANG=.AL32UTF8 sqlplus -S / as sysdba @this.sql
--
-- It writes adit_dictionary.json, with every schema that Oracle does not maintain itself. For an earlier SCN, as
-- far back as the undo reaches, replace current_scn below with the number. Afterwards, in the root container, run
-- ALTER SYSTEM ARCHIVE LOG CURRENT, so that the logs reach past the dictionary.

SET ECHO OFF FEEDBACK OFF HEADING OFF PAGESIZE 0 LINESIZE 4000 TRIMSPOOL ON VERIFY OFF TERMOUT OFF
WHENEVER SQLERROR EXIT FAILURE
-- ALTER SESSION SET CONTAINER = name;

COLUMN export_scn NEW_VALUE export_scn
SELECT TO_CHAR(current_scn) AS export_scn FROM v$database;
DEFINE owners = "SELECT user_id FROM dba_users WHERE oracle_maintained = 'N'"
DEFINE objects = "SELECT obj# FROM sys.obj$ AS OF SCN &export_scn WHERE owner# IN"

SPOOL adit_dictionary.json

SELECT '{"adit-version":1,"scn":&export_scn'
    || ',"resetlogs":' || (SELECT resetlogs_id FROM v$database_incarnation WHERE status = 'CURRENT')
    || ',"activation":' || activation#
    || ',"con-id":' || SYS_CONTEXT('USERENV', 'CON_ID')
    || ',"db-id":' || NVL((SELECT con_uid FROM v$containers WHERE con_id = SYS_CONTEXT('USERENV', 'CON_ID')), 0)
    || ',"threads":' || (SELECT COUNT(*) FROM v$thread WHERE enabled <> 'DISABLED')
    || ',"db-timezone":"' || DBTIMEZONE
    || '","server-timezone":"' || TO_CHAR(SYSTIMESTAMP, 'TZH:TZM')
    || '","db-block-checksum":"' || (SELECT value FROM v$parameter WHERE name = 'db_block_checksum')
    || '","supp-log-db-all":' || DECODE(supplemental_log_data_all, 'YES', 1, 0)
FROM v$database;

PROMPT ,"sys-user":[
SELECT DECODE(ROWNUM, 1, '', ',') || JSON_OBJECT('user' VALUE user#, 'name' VALUE name)
FROM sys.user$ AS OF SCN &export_scn WHERE user# IN (&owners);

PROMPT ],"sys-obj":[
SELECT DECODE(ROWNUM, 1, '', ',') || JSON_OBJECT('obj' VALUE obj#, 'data-obj' VALUE dataobj#, 'owner' VALUE owner#,
    'name' VALUE name, 'type' VALUE type#, 'flags' VALUE MOD(flags, 4294967296))
FROM sys.obj$ AS OF SCN &export_scn WHERE type# = 2 AND owner# IN (&owners);

PROMPT ],"sys-tab":[
SELECT DECODE(ROWNUM, 1, '', ',') || JSON_OBJECT('obj' VALUE obj#, 'clu-cols' VALUE clucols,
    'property' VALUE MOD(property, 4294967296))
FROM sys.tab$ AS OF SCN &export_scn WHERE obj# IN (&objects (&owners));

PROMPT ],"sys-col":[
SELECT DECODE(ROWNUM, 1, '', ',') || JSON_OBJECT('obj' VALUE obj#, 'int-col' VALUE intcol#, 'seg-col' VALUE segcol#,
    'name' VALUE name, 'type' VALUE type#, 'length' VALUE length, 'precision' VALUE precision#, 'scale' VALUE scale,
    'charset-form' VALUE charsetform, 'charset-id' VALUE charsetid, 'property' VALUE MOD(property, 4294967296))
FROM sys.col$ AS OF SCN &export_scn WHERE obj# IN (&objects (&owners) AND type# = 2);

PROMPT ],"sys-cdef":[
SELECT DECODE(ROWNUM, 1, '', ',') || JSON_OBJECT('con' VALUE con#, 'obj' VALUE obj#, 'type' VALUE type#)
FROM sys.cdef$ AS OF SCN &export_scn WHERE type# IN (2, 17) AND obj# IN (&objects (&owners));

PROMPT ],"sys-ccol":[
SELECT DECODE(ROWNUM, 1, '', ',') || JSON_OBJECT('con' VALUE con#, 'obj' VALUE obj#, 'int-col' VALUE intcol#)
FROM sys.ccol$ AS OF SCN &export_scn WHERE obj# IN (&objects (&owners));

PROMPT ],"sys-ecol":[
SELECT DECODE(ROWNUM, 1, '', ',') || JSON_OBJECT('tab-obj' VALUE tabobj#, 'col-num' VALUE colnum)
FROM sys.ecol$ AS OF SCN &export_scn WHERE tabobj# IN (&objects (&owners));

PROMPT ],"sys-tabpart":[
SELECT DECODE(ROWNUM, 1, '', ',') || JSON_OBJECT('obj' VALUE obj#, 'data-obj' VALUE dataobj#, 'bo' VALUE bo#)
FROM sys.tabpart$ AS OF SCN &export_scn WHERE obj# IN (&objects (&owners));

PROMPT ],"sys-tabcompart":[
SELECT DECODE(ROWNUM, 1, '', ',') || JSON_OBJECT('obj' VALUE obj#, 'bo' VALUE bo#)
FROM sys.tabcompart$ AS OF SCN &export_scn WHERE obj# IN (&objects (&owners));

PROMPT ],"sys-tabsubpart":[
SELECT DECODE(ROWNUM, 1, '', ',') || JSON_OBJECT('obj' VALUE obj#, 'data-obj' VALUE dataobj#, 'p-obj' VALUE pobj#)
FROM sys.tabsubpart$ AS OF SCN &export_scn WHERE obj# IN (&objects (&owners));

PROMPT ]}
SPOOL OFF
EXIT
