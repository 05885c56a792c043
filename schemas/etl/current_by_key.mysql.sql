DELETE k FROM adit_events e STRAIGHT_JOIN {kept} k ON {same_key};
