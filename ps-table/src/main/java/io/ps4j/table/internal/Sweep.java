package io.ps4j.table.internal;

/** Long work on a store, in steps so short that calls hardly wait for the shard's lock. */
public interface Sweep {
  /** Takes one step, under the shard's lock. Returns false once there is no more to do. */
  boolean step();

  /** This sweep, and then the next. */
  default Sweep then(Sweep next) {
    Sweep first = this;
    return new Sweep() {
      private boolean firstIsDone;

      @Override
      public boolean step() {
        if (firstIsDone) {
          return next.step();
        }
        firstIsDone = !first.step();
        return true;
      }
    };
  }
}
