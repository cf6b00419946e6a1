package io.ps4j.cli.exchange;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/** A dense table's floats in a nameless file, since a pull or a set takes all of them at once. */
final class MappedVector {
  private static final int REGION_FLOATS = 1 << 22;
  private static final int ZEROS_BYTES = 1 << 20;

  private final FloatBuffer[] regions;

  MappedVector(Path directory, long length) throws IOException {
    regions = new FloatBuffer[(int) ((length + REGION_FLOATS - 1) / REGION_FLOATS)];
    long bytes = length * Float.BYTES;
    long regionBytes = (long) REGION_FLOATS * Float.BYTES;
    try (FileChannel file = PendingFile.scratchIn(directory)) {
      // A full disk is an IOException here, but would be a crash in a mapped hole.
      ByteBuffer zeros = Disk.buffer(ZEROS_BYTES);
      for (long at = 0; at < bytes; at += ZEROS_BYTES) {
        Disk.write(file, zeros.clear().limit((int) Math.min(ZEROS_BYTES, bytes - at)));
      }
      for (int i = 0; i < regions.length; i++) {
        long at = i * regionBytes;
        regions[i] =
            file.map(FileChannel.MapMode.READ_WRITE, at, Math.min(regionBytes, bytes - at))
                .order(ByteOrder.LITTLE_ENDIAN)
                .asFloatBuffer();
      }
    }
  }

  FloatBuffer[] regions() {
    return regions;
  }

  float get(long element) {
    return regions[(int) (element / REGION_FLOATS)].get((int) (element % REGION_FLOATS));
  }

  void put(long element, float value) {
    regions[(int) (element / REGION_FLOATS)].put((int) (element % REGION_FLOATS), value);
  }
}
