/**
 * How calls are split, sent and retried. Not API: anything here may change. Each part starts at the
 * first class that it names.
 *
 * <ul>
 *   <li><b>Calls.</b> {@code Calls} runs a checked {@code Operation} as a {@code Call}, within the
 *       {@code Window}. Each {@code Request} of it travels as an {@code Exchange}.
 *   <li><b>Pulls and pushes.</b> {@code SparseRead}, {@code SparseWrite}, {@code DenseTransfers},
 *       {@code PooledRead} and {@code PooledWrite} make the operations. {@code Encoder} packs their
 *       requests, and {@code Bundler} joins them.
 *   <li><b>Rows in the client.</b> {@code OwnChanges} keeps {@code CachedRows} and {@code
 *       Prefetching} up to date.
 *   <li><b>The cluster.</b> {@code Cluster} has {@code Lanes} to each {@code Peer}, and a {@code
 *       Lane} retries. In an elastic one, {@code MapFollower} and {@code Rerouter} follow the
 *       shards.
 *   <li><b>Routes.</b> {@code Router} chooses a {@code Connection}: a {@code GrpcConnection}, a
 *       {@code FramedConnection}, or one of the {@code LocalServers}.
 *   <li><b>Control.</b> {@code Catalog} has the tables, {@code JobClient} the saves, loads and
 *       shrinks, {@code StatusReader} the statistics, and {@code ControlOperation} the small
 *       commands.
 *   <li><b>Workers.</b> {@code Teamwork} has the {@code Membership} in a job, its barriers and
 *       {@code Collective}, and a {@code Strategy} for each mode.
 *   <li><b>Messages.</b> {@code PostOffice} has the {@code Inbox}, the {@code Outbox}, and {@code
 *       AllToAll} for dispatch and combine.
 *   <li><b>For servers.</b> {@code PeerLine} and {@code OtherServers} carry their calls to each
 *       other.
 * </ul>
 */
@NullMarked
package io.ps4j.client.internal;

import org.jspecify.annotations.NullMarked;
