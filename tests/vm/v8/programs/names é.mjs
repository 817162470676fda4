export function exported(burn) { return burn(); }
