package io.ps4j.client.internal;

import io.ps4j.proto.v1.PsRequestMessage;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A call that has been checked and not yet started. {@link Calls} runs it, blocking or async.
 *
 * @param <T> its result
 */
public final class Operation<T extends @Nullable Object> {
  final String name;
  final boolean changesState;

  /** Runs on the caller's thread, before the call waits for room in flight. It may throw. */
  final Consumer<Call> prelude;

  /** Sends every request, on the caller's thread. */
  final Consumer<Call> sender;

  /** Runs once, after the last reply has been read, and only if every request succeeded. */
  final Supplier<T> result;

  private Operation(String name, boolean changesState, Consumer<Call> sender, Supplier<T> result) {
    this(name, changesState, any -> {}, sender, result);
  }

  private Operation(
      String name,
      boolean changesState,
      Consumer<Call> prelude,
      Consumer<Call> sender,
      Supplier<T> result) {
    this.prelude = prelude;
    this.name = name;
    this.changesState = changesState;
    this.sender = sender;
    this.result = result;
  }

  static <T> Operation<T> read(String name, Consumer<Call> sender, Supplier<T> result) {
    return new Operation<>(name, false, sender, result);
  }

  static Operation<Void> read(String name, Consumer<Call> sender) {
    return new Operation<>(name, false, sender, Operation::nothing);
  }

  /** Each of its requests gets a push identity. */
  static Operation<Void> change(String name, Consumer<Call> sender) {
    return new Operation<>(name, true, sender, Operation::nothing);
  }

  /** The same call with another result, which is made once this one's has been. */
  public <R extends @Nullable Object> Operation<R> then(Supplier<R> next) {
    return new Operation<>(
        name,
        changesState,
        prelude,
        sender,
        () -> {
          T unused = result.get();
          return next.get();
        });
  }

  /** The same call with a {@link #prelude}. It cannot be part of a bundle. */
  Operation<T> withPrelude(Consumer<Call> first) {
    return new Operation<>(name, changesState, first, sender, result);
  }

  /** The same call, with something more set in each of its requests. */
  Operation<T> marked(Consumer<PsRequestMessage.Builder> mark) {
    return new Operation<>(
        name,
        changesState,
        prelude,
        call -> {
          call.mark = mark;
          sender.accept(call);
        },
        result);
  }

  @SuppressWarnings("NullAway") // null is Void's only value
  public static Void nothing() {
    return null;
  }
}
