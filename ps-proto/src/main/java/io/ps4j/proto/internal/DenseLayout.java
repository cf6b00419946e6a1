package io.ps4j.proto.internal;

import io.ps4j.table.internal.DenseStore;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where the elements of a dense table lie. As in Paddle, each of the S founding servers gets a
 * slice of {@code length / S + 1}, and what overhangs the table's end is padding. A slice is cut
 * into pieces, one for each of that server's first shards. Immutable.
 */
public final class DenseLayout {
  /** Each piece costs a message, so a short slice uses few shards. */
  private static final long MIN_PIECE = 16L * DenseStore.BLOCK;

  /**
   * One shard's elements: {@code length} of them from index {@code start}, which padding brings to
   * {@code paddedLength} on the wire.
   */
  public record Piece(int shard, int slice, long start, long length, long paddedLength) {}

  private final long sliceLength;
  private final List<Piece> pieces;
  private final @Nullable Piece[] byShard;

  public DenseLayout(long length, ShardMap map) {
    int slices = map.founderCount();
    sliceLength = length / slices + 1;
    byShard = new Piece[map.shardCount()];
    List<Piece> all = new ArrayList<>();
    for (int slice = 0; slice < slices; slice++) {
      int[] shards = map.shardsFoundedBy(slice);
      long blocks = ceilDiv(ceilDiv(sliceLength, shards.length), DenseStore.BLOCK);
      long pieceLength = Math.max(MIN_PIECE, blocks * DenseStore.BLOCK);
      long sliceEnd = (slice + 1) * sliceLength;
      long start = slice * sliceLength;
      for (int i = 0; start < Math.min(sliceEnd, length); i++, start += pieceLength) {
        long padded = Math.min(pieceLength, sliceEnd - start);
        Piece piece = new Piece(shards[i], slice, start, Math.min(padded, length - start), padded);
        byShard[piece.shard] = piece;
        all.add(piece);
      }
    }
    pieces = List.copyOf(all);
  }

  /** Paddle's {@code dense_dim_per_shard}. */
  public long sliceLength() {
    return sliceLength;
  }

  /** Every piece that holds elements, in the table's order. */
  public List<Piece> pieces() {
    return pieces;
  }

  public @Nullable Piece pieceOf(int shard) {
    return byShard[shard];
  }

  private static long ceilDiv(long dividend, long divisor) {
    return (dividend + divisor - 1) / divisor;
  }
}
