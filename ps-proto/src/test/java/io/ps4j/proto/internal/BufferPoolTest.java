package io.ps4j.proto.internal;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class BufferPoolTest {
  @Test
  void aBufferIsLargeEnoughAndIsUsedAgain() {
    for (int bytes = 1 << 10; bytes <= 4 << 20; bytes += bytes / 23) {
      byte[] buffer = BufferPool.take(bytes);
      assertThat(buffer.length).isBetween(bytes, 2 * bytes);
      BufferPool.give(buffer);
      assertThat(BufferPool.take(bytes)).isSameAs(buffer);
    }
  }

  @Test
  void aChunkWithItsHeaderDoesNotTakeTwiceItsSize() {
    int chunk = 128 << 10;
    assertThat(BufferPool.take(chunk + 4).length).isLessThan(chunk * 5 / 4);
  }

  @Test
  void anArrayThatItDidNotMakeIsNotKept() {
    byte[] foreign = new byte[1 << 12];
    BufferPool.give(foreign);
    BufferPool.give(new byte[0]);
    assertThat(BufferPool.take(1 << 12)).isNotSameAs(foreign);
  }
}
