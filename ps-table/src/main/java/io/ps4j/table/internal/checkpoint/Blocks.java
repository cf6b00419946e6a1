package io.ps4j.table.internal.checkpoint;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.zip.CRC32C;

/** The framing of a part file, which its writer and its reader share. */
final class Blocks {
  static final int FILE_HEADER_BYTES = 24;

  /** The payload's length, the type, the table's id and a count. */
  static final int HEADER_BYTES = 16;

  /** The widest row fits, which is under 800 KiB. */
  static final int MAX_BLOCK_BYTES = 1 << 20;

  static final int EXPECT = 1;
  static final int ROWS = 2;
  static final int SIGHTINGS = 3;
  static final int REMOVED_ROWS = 4;
  static final int REMOVED_SIGHTINGS = 5;
  static final int DENSE = 6;
  static final int TOTALS = 7;
  static final int SOURCE = 8;

  private Blocks() {}

  static ByteBuffer fileHeader(long generationId, int rank) {
    return ByteBuffer.allocate(FILE_HEADER_BYTES)
        .order(ByteOrder.LITTLE_ENDIAN)
        .put("PS4JPART".getBytes(US_ASCII))
        .putInt(ManifestCodec.FORMAT)
        .putInt(rank)
        .putLong(generationId)
        .flip();
  }

  /** Covers the block's place too, so that one from elsewhere does not pass. */
  static int checksum(long generationId, int rank, long position, ByteBuffer block) {
    CRC32C crc = new CRC32C();
    ByteBuffer place = ByteBuffer.allocate(20).order(ByteOrder.LITTLE_ENDIAN);
    crc.update(place.putLong(generationId).putInt(rank).putLong(position).flip());
    crc.update(block);
    return (int) crc.getValue();
  }

  /** Flags and names are padded, so that floats stay aligned. */
  static int padded(int bytes) {
    return (bytes + 3) & ~3;
  }
}
