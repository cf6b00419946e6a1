package io.ps4j.client.internal;

import io.netty.util.NetUtil;
import io.ps4j.client.internal.HostNetwork.Link;
import io.ps4j.proto.internal.Address;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Which of this host's network interfaces may carry a client's traffic. Immutable. */
public final class Interfaces {
  /** No filter: a server is reached at the one address that the cluster knows it by. */
  public static final Interfaces DEFAULT = new Interfaces("", List.of());

  /** Stands for the interface of an address that does not resolve, or has no route. */
  public static final String UNKNOWN = "unknown";

  /** An address of a server, and the name of the local interface that leads to it. */
  public record Endpoint(Address address, String localInterface) {
    @Override
    public String toString() {
      return address + " via " + localInterface;
    }
  }

  /**
   * How to reach one server.
   *
   * @param endpoints at least one; every interface stands once before any stands twice
   * @param remark for the log: what was left out and why, or empty
   */
  public record Choice(List<Endpoint> endpoints, String remark) {}

  /** Where the system would send a connection. */
  private record Way(InetAddress target, InetAddress source, Link link) {}

  private final String spec;
  private final List<InterfaceRule> rules;

  private Interfaces(String spec, List<InterfaceRule> rules) {
    this.spec = spec;
    this.rules = rules;
  }

  /**
   * Reads a comma-separated list of name prefixes ({@code eth}), exact names ({@code =eth1}) and
   * subnets ({@code 10.0.0.0/24}, {@code fd00::/64}), each of which a leading {@code ^} excludes.
   * An interface passes if no entry excludes it and, unless all entries exclude, one includes it. A
   * blank list is {@link #DEFAULT}.
   *
   * @throws IllegalArgumentException naming the entry that is wrong
   */
  public static Interfaces parse(String spec) {
    List<String> entries =
        Arrays.stream(spec.split(",")).map(String::strip).filter(one -> !one.isEmpty()).toList();
    if (entries.isEmpty()) {
      return DEFAULT;
    }
    List<InterfaceRule> rules = entries.stream().map(InterfaceRule::parse).toList();
    if (rules.get(0).excludes() && !rules.stream().allMatch(InterfaceRule::excludes)) {
      // NCCL reads ^docker,lo as "neither", and we would read it as "only lo".
      throw new IllegalArgumentException(
          ("'%s' is ambiguous, since a ^ covers only its own entry: write '%s' to exclude them all,"
                  + " or put an included entry first")
              .formatted(
                  spec.strip(),
                  entries.stream()
                      .map(entry -> entry.startsWith("^") ? entry : "^" + entry)
                      .collect(Collectors.joining(","))));
    }
    return new Interfaces(String.join(",", entries), rules);
  }

  /**
   * The addresses at which to reach a server: without a filter only {@code known}, and with one all
   * whose local interface passes it, or {@code known} if none does. It may block on name look-ups,
   * and sends nothing to the server.
   */
  public Choice choose(Address known, List<Address> offered) {
    return choose(known, offered, HostNetwork.SYSTEM);
  }

  Choice choose(Address known, List<Address> offered, HostNetwork network) {
    List<Link> links = network.links();
    Optional<Way> usual = wayTo(known, links, network);
    var fallback = List.of(new Endpoint(known, usual.map(way -> way.link.name()).orElse(UNKNOWN)));
    if (rules.isEmpty()) {
      return new Choice(fallback, "");
    }
    boolean elsewhere = usual.filter(way -> !isOnThisHost(way.target, links)).isPresent();
    List<Endpoint> endpoints = new ArrayList<>();
    List<String> leftOut = new ArrayList<>();
    Set<InetSocketAddress> seen = new HashSet<>();
    for (Address address : Stream.concat(Stream.of(known), offered.stream()).distinct().toList()) {
      Way way = (address.equals(known) ? usual : wayTo(address, links, network)).orElse(null);
      if (way == null) {
        leftOut.add(address + " (no route)");
      } else if (elsewhere && isOnThisHost(way.target, links)) {
        // Such as a container bridge, which has the same address on every host.
        leftOut.add(address + " (also this host's address)");
      } else if (seen.add(new InetSocketAddress(way.target, address.port()))) {
        var endpoint = new Endpoint(address, way.link.name());
        if (passes(way)) {
          endpoints.add(endpoint);
        } else {
          leftOut.add(endpoint.toString());
        }
      }
    }
    String others = String.join(", ", leftOut);
    if (endpoints.isEmpty()) {
      return new Choice(
          fallback,
          "no route passes interfaces '%s', so %s is used; the server has %s"
              .formatted(spec, known, others));
    }
    return new Choice(
        byTurns(endpoints),
        leftOut.isEmpty() ? "" : "interfaces '%s' leaves out %s".formatted(spec, others));
  }

  /**
   * The addresses that a server offers its clients: none unless it is bound to a wildcard, and then
   * those of the interfaces that are up, without loopback and link-local ones.
   */
  public static List<Address> own(InetSocketAddress bound) {
    return own(bound, HostNetwork.SYSTEM);
  }

  static List<Address> own(InetSocketAddress bound, HostNetwork network) {
    if (bound.isUnresolved() || !bound.getAddress().isAnyLocalAddress()) {
      return List.of();
    }
    boolean onlyIpv4 = bound.getAddress() instanceof Inet4Address;
    return network.links().stream()
        .flatMap(link -> link.addresses().stream())
        .filter(address -> !address.isLoopbackAddress() && !address.isLinkLocalAddress())
        .filter(address -> !onlyIpv4 || address instanceof Inet4Address)
        .map(address -> new Address(NetUtil.toAddressString(address), bound.getPort()))
        .distinct()
        .sorted(
            Comparator.comparing((Address address) -> address.host().contains(":"))
                .thenComparing(Address::host))
        .toList();
  }

  /** The list as {@link #parse} reads it; empty for {@link #DEFAULT}. */
  @Override
  public String toString() {
    return spec;
  }

  private boolean passes(Way way) {
    List<InterfaceRule> matching =
        rules.stream().filter(rule -> rule.matches(way.link, way.source)).toList();
    return matching.isEmpty()
        ? rules.stream().allMatch(InterfaceRule::excludes)
        : matching.stream().noneMatch(InterfaceRule::excludes);
  }

  private static Optional<Way> wayTo(Address address, List<Link> links, HostNetwork network) {
    InetAddress target = network.resolve(address.host()).orElse(null);
    if (target == null) {
      return Optional.empty();
    }
    return network
        .sourceFor(new InetSocketAddress(target, address.port()))
        .flatMap(source -> linkWith(source, links).map(link -> new Way(target, source, link)));
  }

  private static Optional<Link> linkWith(InetAddress address, List<Link> links) {
    return links.stream().filter(link -> link.addresses().contains(address)).findFirst();
  }

  private static boolean isOnThisHost(InetAddress address, List<Link> links) {
    return address.isLoopbackAddress() || linkWith(address, links).isPresent();
  }

  /** So that two connections take two links, even if the first link has several addresses. */
  private static List<Endpoint> byTurns(List<Endpoint> endpoints) {
    Map<String, Integer> counts = new HashMap<>();
    Map<Endpoint, Integer> turns = new HashMap<>();
    for (Endpoint endpoint : endpoints) {
      turns.put(endpoint, counts.merge(endpoint.localInterface(), 1, Integer::sum));
    }
    return endpoints.stream().sorted(Comparator.comparing(turns::get)).toList();
  }
}
