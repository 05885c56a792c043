DELETE FROM {kept} WHERE ({key}) IN (SELECT {key} FROM adit_events);
