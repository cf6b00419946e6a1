package io.ps4j.table.internal;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;

/**
 * G1, the default collector, lets no array share two regions with others. Three pages of 256 KiB
 * and a header then fill a region of 1 MiB, and the heap is full while the budget has room.
 *
 * @param regionBytes 0 if the heap has no such regions
 */
record HeapRegions(long regionBytes) {
  static final HeapRegions OF_THIS_JVM = new HeapRegions(regionBytesOfThisJvm());

  /** At most {@code wanted}, and so small that a region wastes no more than a sixteenth. */
  long pageBytes(long wanted) {
    return regionBytes == 0 ? wanted : Math.min(wanted, regionBytes / 16);
  }

  /** What each of many arrays of this size takes from the heap. */
  long footprint(long arrayBytes) {
    if (regionBytes == 0) {
      return arrayBytes;
    }
    return arrayBytes > regionBytes
        ? (arrayBytes + regionBytes - 1) / regionBytes * regionBytes
        : regionBytes / (regionBytes / arrayBytes);
  }

  private static long regionBytesOfThisJvm() {
    try {
      var jvm = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
      return jvm != null && jvm.getVMOption("UseG1GC").getValue().equals("true")
          ? Long.parseLong(jvm.getVMOption("G1HeapRegionSize").getValue())
          : 0;
    } catch (IllegalArgumentException | LinkageError notHotSpot) {
      return 0;
    }
  }
}
