-- Adit's statement trigger. It leaves in the log who is about to write the table, and when. It runs with the
-- writer's rights, and traps its own errors: the statement's rows then have no author.
DECLARE
  facts pg_catalog.bytea;
  started pg_catalog.text;
  may_write pg_catalog.bool;
  written pg_catalog.pg_lsn;
BEGIN
  BEGIN
    may_write := pg_catalog.has_function_privilege({emit}::pg_catalog.oid, 'EXECUTE');
    -- Finding it reads every backend's status, so it is kept for the session.
    started := pg_catalog.current_setting('adit.backend_start', true);
    IF started IS NULL OR started = '' THEN
      started := pg_catalog.set_config('adit.backend_start',
        coalesce({backend_start}::pg_catalog.text, {name}.backend_start()::pg_catalog.text, 'hidden'), false);
    END IF;
    facts := pg_catalog.convert_to(pg_catalog.json_build_array(
      coalesce(pg_catalog.pg_partition_root(tg_relid)::pg_catalog.oid, tg_relid),
      (extract(epoch FROM pg_catalog.statement_timestamp()) * 1000000)::pg_catalog.int8,
      pg_catalog.pg_backend_pid(),
      started,
      current_user,
      session_user,
      pg_catalog.current_setting('adit.client_info', true),
      pg_catalog.current_setting('adit.os_user', true),
      pg_catalog.host(pg_catalog.inet_client_addr()),
      pg_catalog.current_setting('adit.os_term', true),
      pg_catalog.current_setting('adit.os_proc_id', true),
      pg_catalog.current_setting('application_name'),
      pg_catalog.current_setting('adit.transaction_name', true))::pg_catalog.text, 'UTF8');
  EXCEPTION WHEN OTHERS THEN
    facts := '';
  END;
  -- Within the block above, this would use up a subtransaction id for each statement.
  IF may_write THEN written := pg_catalog.pg_logical_emit_message(true, '{name}', facts); END IF;
  RETURN NULL;
END
