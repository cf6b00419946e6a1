package io.ps4j.table;

/** What a sparse table does with a new key once its server's memory budget is used up. */
public enum WhenFull {
  /**
   * Keeps every row. A pull gives the new key's initial values without storing them, and a push
   * fails with the keys that it left out. This is the default.
   */
  REFUSE,

  /**
   * Makes room by removing rows of its own that were pulled, pushed or set longest ago. It also
   * gives memory to other tables as they grow, down to about an equal share. A push fails only if a
   * shard cannot hold the keys of one request.
   */
  EVICT
}
