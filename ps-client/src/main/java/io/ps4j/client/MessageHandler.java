package io.ps4j.client;

/** Answers the messages of one type. See {@link Messenger#handle}. */
@FunctionalInterface
public interface MessageHandler {
  /**
   * Runs once for each message, on several threads at a time. It may block, and may call the client
   * and its messenger.
   *
   * @param sender the rank of the worker that sent it
   * @param payload belongs to the handler
   * @return the reply, of up to 64 MiB, which is copied
   * @throws Exception fails the sender's call with a {@link PsException} that quotes it
   */
  byte[] handle(int sender, byte[] payload) throws Exception;
}
