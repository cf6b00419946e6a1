package io.ps4j.server.internal;

import static io.ps4j.table.internal.DenseStore.BLOCK;

import io.ps4j.proto.internal.Buffer;
import io.ps4j.proto.internal.DenseLayout.Piece;
import io.ps4j.proto.internal.Frame;
import io.ps4j.proto.v1.DenseRange;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.table.internal.DenseStore;
import io.ps4j.table.internal.Floats;
import io.ps4j.table.internal.SparseStore;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/**
 * The handlers for dense tables. A request covers the server's whole slice, as in Paddle, or a
 * range in one shard. Either may end in padding, which is sent as zeros and ignored on arrival.
 */
final class DenseCommands {
  /** What a request does with its floats for one shard, under that shard's lock. */
  private interface Work {
    void run(Span span, float[] values);
  }

  /** {@code count} elements from {@code offset} in the piece, at {@code at} in the message. */
  private record Span(Shard shard, Piece piece, long offset, int count, int at) {}

  private final Shards shards;
  private final Tables tables;

  DenseCommands(Shards shards, Tables tables) {
    this.shards = shards;
    this.tables = tables;
  }

  Frame<PsResponseMessage> pull(PsRequestMessage request, Payload payload) {
    HostedTable.Dense table = tables.dense(request);
    long count = Bodies.count(request, table);
    int bytes = Bodies.replyBytes(count, table);
    List<Span> spans = spansOf(request, table, (int) count);
    Buffer reply = payload.replies().take(bytes);
    FloatBuffer weights = reply.bytes().asFloatBuffer();
    for (Span span : spans) {
      span.shard.read(() -> read(table.toRead(span.shard), span, weights));
    }
    while (weights.position() < count) {
      weights.put(0);
    }
    return Replies.withAttachment(request, reply, bytes);
  }

  /** By way of one block, which stays in the nearest cache. */
  private static void read(DenseStore store, Span span, FloatBuffer into) {
    float[] block = Bodies.batch(0, BLOCK).values;
    for (int done = 0; done < span.count; done += BLOCK) {
      int count = Math.min(BLOCK, span.count - done);
      store.pull(span.offset + done, count, block, 0);
      into.put(block, 0, count);
    }
  }

  Frame<PsResponseMessage> push(PsRequestMessage request, Payload payload) {
    HostedTable.Dense table = tables.dense(request);
    if (payload.isEmpty()) {
      return Replies.done(request); // as in Paddle
    }
    if (request.getAsDelta() && request.hasStageTicket()) {
      throw table.invalid("a delta cannot be staged");
    }
    Work work =
        (span, values) -> {
          if (request.hasStageTicket()) {
            table.availability.checkServed(span.shard);
            span.shard.stages.add(request, table, span.offset, span.count, values, span.at);
          } else if (request.getAsDelta()) {
            Deltas.add(table.toChange(span.shard), span.offset, span.count, values, span.at);
          } else {
            table.toChange(span.shard).push(span.offset, span.count, values, span.at);
          }
        };
    return write(request, table, "data", payload.data(), work);
  }

  Frame<PsResponseMessage> set(PsRequestMessage request, Payload payload) {
    HostedTable.Dense table = tables.dense(request);
    Work work =
        (span, values) -> table.toChange(span.shard).set(span.offset, span.count, values, span.at);
    return write(request, table, "attachment", payload.attachment(), work);
  }

  private Frame<PsResponseMessage> write(
      PsRequestMessage request, HostedTable.Dense table, String field, ByteBuffer body, Work work) {
    int bytes = body.remaining();
    long count = body.remaining() >= Integer.BYTES ? Integer.toUnsignedLong(body.getInt()) : 0;
    if (bytes != Integer.BYTES + count * Float.BYTES) {
      throw table.invalid(
          "a count and %d floats need %d bytes of %s, got %d"
              .formatted(count, Integer.BYTES + count * Float.BYTES, field, bytes));
    }
    table.availability.checkChangeable();
    List<Span> spans = spansOf(request, table, (int) count);
    float[] values = Bodies.batch(0, (int) count).values;
    body.asFloatBuffer().get(values, 0, (int) count);
    for (Span span : spans) {
      if (request.hasPushName() && span.count < span.piece.length()) {
        throw table.invalid(
            "a push with a push_name must cover all %d elements of shard %d, got %d"
                .formatted(span.piece.length(), span.shard.number, span.count));
      }
      int bad = Floats.firstNonFinite(values, span.at, span.at + span.count);
      if (bad >= 0) {
        long element = span.piece.start() + span.offset + bad - span.at;
        throw table.invalid("element " + element + " is " + values[bad]);
      }
    }
    for (Span span : spans) {
      Supplier<long[]> change =
          () -> {
            work.run(span, values);
            return SparseStore.NO_KEYS;
          };
      span.shard.applyOnce(
          request, () -> NamedPushes.applyOnce(request, table, span.shard, change), () -> {});
    }
    return Replies.done(request);
  }

  private List<Span> spansOf(PsRequestMessage request, HostedTable.Dense table, int count) {
    return request.hasDenseRange()
        ? List.of(range(table, request.getDenseRange(), count))
        : wholeSlice(table, count);
  }

  private Span range(HostedTable.Dense table, DenseRange range, int count) {
    int number = range.getShard();
    Piece piece =
        number >= 0 && number < shards.map.shardCount() ? table.layout.pieceOf(number) : null;
    if (piece == null) {
      throw table.invalid("shard " + Integer.toUnsignedString(number) + " holds none of it");
    }
    long offset = range.getOffset();
    boolean inside =
        offset >= 0 && offset < piece.length() && count <= piece.paddedLength() - offset;
    if (!inside || offset % BLOCK != 0 || (count % BLOCK != 0 && offset + count < piece.length())) {
      throw table.invalid(
          "a range covers whole blocks of %d among the %d elements of shard %d, got %d from offset %s"
              .formatted(BLOCK, piece.length(), number, count, Long.toUnsignedString(offset)));
    }
    return new Span(
        shardOf(table, piece), piece, offset, (int) Math.min(count, piece.length() - offset), 0);
  }

  private List<Span> wholeSlice(HostedTable.Dense table, int count) {
    List<Piece> pieces =
        table.layout.pieces().stream().filter(piece -> piece.slice() == shards.rank).toList();
    long stored = pieces.stream().mapToLong(Piece::length).sum();
    if (count < stored || count > table.layout.sliceLength()) {
      throw table.invalid(
          "this server's slice has %d floats (%d without padding), got %d"
              .formatted(table.layout.sliceLength(), stored, count));
    }
    List<Span> spans = new ArrayList<>();
    int at = 0;
    for (Piece piece : pieces) {
      spans.add(new Span(shardOf(table, piece), piece, 0, (int) piece.length(), at));
      at += (int) piece.length();
    }
    return spans;
  }

  private Shard shardOf(HostedTable.Dense table, Piece piece) {
    return shards.get(
        piece.shard(), () -> "table " + table.spec.name() + ": element " + piece.start());
  }
}
