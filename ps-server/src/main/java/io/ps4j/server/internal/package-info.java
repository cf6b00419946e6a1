/**
 * Services, command handlers and shards. Not API: anything here may change. {@link
 * io.ps4j.server.internal.Node} puts a server together, and each part starts at the first class
 * that it names.
 *
 * <ul>
 *   <li><b>Carriers.</b> {@code GrpcServer} is the front door. {@code Carriers} adds {@code
 *       FramedStream} and {@code DirectConnection}.
 *   <li><b>Admission.</b> {@code Dispatcher} takes each request past the {@code Doorkeeper} and the
 *       {@code Toll}. {@code Traffic} has a {@code Line} for each connection. What a handler will
 *       not do is a {@code Refusal}.
 *   <li><b>Handlers.</b> {@code SparseCommands}, {@code DenseCommands} and the other classes of
 *       such names, and {@code Admin}.
 *   <li><b>State.</b> {@code Host} has the {@code Shards} and the {@code Tables}. A {@code Shard}
 *       is the lock for its {@code Ledgers}, and for its store in each {@code HostedTable}. {@code
 *       Upkeep} frees rows.
 *   <li><b>Saves and loads.</b> {@code JobRunner} runs each as a {@code Job}. The {@code Lead} runs
 *       {@code ClusterSave} or {@code ClusterLoad}, and each server its {@code SavePart} or {@code
 *       LoadPart}. {@code OwnCheckpoints} has those that nobody asks for.
 *   <li><b>Workers.</b> {@code WorkerCommands} has the {@code Groups}, the {@code Rounds} and the
 *       {@code Collectives}. What users call a job is a {@code Group} here, and never a {@code
 *       Job}.
 *   <li><b>Replication.</b> {@code Elastic} has all that a fixed cluster lacks: {@code Replication}
 *       with a {@code Replica} for each shard, the {@code Mover} and the {@code Relay}. The package
 *       {@code council} agrees on the topology.
 *   <li><b>Monitoring.</b> {@code Observatory} has the {@code Surveyor} take stock, for the
 *       packages {@code watch} and {@code http}.
 * </ul>
 */
@NullMarked
package io.ps4j.server.internal;

import org.jspecify.annotations.NullMarked;
