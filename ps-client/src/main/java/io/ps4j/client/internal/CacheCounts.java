package io.ps4j.client.internal;

import io.ps4j.client.CacheStats;

/** A cache's counts at one moment. */
public record CacheCounts(long hits, long misses, int rows) implements CacheStats {}
