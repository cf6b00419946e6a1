package io.ps4j.client.internal;

import com.google.protobuf.InvalidProtocolBufferException;
import io.ps4j.client.Route;
import io.ps4j.client.Transport;
import io.ps4j.client.internal.security.Credentials;
import io.ps4j.proto.internal.Address;
import io.ps4j.proto.internal.Frame;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.proto.v1.RouteOffer;
import io.ps4j.proto.v1.ServerIdentity;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tries the routes to one server, fastest first, and logs the choice. Thread-safe. */
final class Router {
  private static final Logger LOG = LoggerFactory.getLogger(Router.class);
  private static final long LONGEST_TRY_MILLIS = 2000;

  /** A connection whose hello has been answered. */
  record Opened(Connection connection, Handshake handshake) {}

  /**
   * What a search came to.
   *
   * @param best empty if gRPC is the best there is
   * @param silent for each faster route that timed out, a blocking test of whether it answers now
   */
  record Found(Optional<Opened> best, List<BooleanSupplier> silent) {
    static final Found NOTHING = new Found(Optional.empty(), List.of());
  }

  private interface Dialer {
    Connection dial(Connection.Listener listener, int millis) throws IOException;
  }

  private record Silent(Route.Kind kind, Dialer dialer) {}

  private final Address address;
  private final RouteSettings settings;
  private final Credentials credentials;
  private final Duration connectTimeout;
  private final IntFunction<Poller> pollerOfLane;
  private final Map<Integer, String> interfaceOfLane = new TreeMap<>();

  /** The lists of interfaces that have been logged for this kind of route. */
  private final Set<String> logged = new HashSet<>();

  private @Nullable Route route;
  private volatile RouteOffer lastOffer = RouteOffer.getDefaultInstance();

  Router(
      Address address,
      RouteSettings settings,
      Credentials credentials,
      Duration connectTimeout,
      IntFunction<Poller> pollerOfLane) {
    this.address = address;
    this.settings = settings;
    this.credentials = credentials;
    this.connectTimeout = connectTimeout;
    this.pollerOfLane = pollerOfLane;
  }

  /** The lane's number spreads a server's connections over its addresses. */
  Connection.Opener opener(int lane) {
    return (known, hello, listener) ->
        RoutedConnection.open(
            GrpcConnection.opener(credentials),
            known,
            hello,
            listener,
            reply -> findFaster(reply, hello, lane),
            () -> findDetour(hello, lane));
  }

  /** The route of the latest connection. There must have been one. */
  synchronized Route route() {
    return Objects.requireNonNull(route);
  }

  synchronized boolean isOnGrpc() {
    return route != null && route.kind() == Route.Kind.GRPC;
  }

  /** Blocks while it tries what the greeting offers. */
  private Found findFaster(PsResponseMessage greeting, PsRequestMessage hello, int lane) {
    if (greeting.getErrCode() < 0) {
      return Found.NOTHING; // no route is settled: the lane reports the refusal, and tries again
    }
    RouteOffer offer;
    try {
      offer = ServerIdentity.parseFrom(greeting.getData()).getOffer();
    } catch (InvalidProtocolBufferException noServer) {
      return Found.NOTHING; // the lane says so
    }
    lastOffer = offer;
    return new Search(offer, hello, lane).run();
  }

  /** For when the known address fails, while another link to the same server may be up. */
  private Optional<Opened> findDetour(PsRequestMessage hello, int lane) {
    synchronized (this) {
      if (route == null || route.kind() != Route.Kind.TCP) {
        return Optional.empty();
      }
    }
    return new Search(lastOffer, hello, lane).detour();
  }

  private synchronized void settle(int lane, Route.Kind kind, String name, String remark) {
    if (route != null && route.kind() != kind) {
      interfaceOfLane.clear();
      logged.clear();
    }
    interfaceOfLane.put(lane, name);
    String names = String.join(",", new TreeSet<>(interfaceOfLane.values()));
    route = new TakenRoute(address.toString(), kind, names, remark);
    if (logged.add(names)) {
      LOG.info("reaching {}", route);
    }
  }

  private static int millisOfTry(long nanosLeft) {
    long third = TimeUnit.NANOSECONDS.toMillis(nanosLeft) / 3;
    return (int) Math.max(1, Math.min(LONGEST_TRY_MILLIS, third));
  }

  private static String describe(Exception failure) {
    if (failure instanceof NoSuchFileException) {
      return "the server is on another host or in another container";
    }
    if (failure instanceof AccessDeniedException) {
      return "the server runs as another user";
    }
    return Objects.requireNonNullElse(failure.getMessage(), failure.toString());
  }

  private final class Search {
    private final RouteOffer offer;
    private final PsRequestMessage hello;
    private final int lane;
    private final List<String> remarks = new ArrayList<>();
    private final List<Silent> silent = new ArrayList<>();

    /** Leaves the lane time to fall back on gRPC. */
    private final long endNanos = System.nanoTime() + connectTimeout.toNanos() / 2;

    Search(RouteOffer offer, PsRequestMessage hello, int lane) {
      this.offer = offer;
      this.hello = hello;
      this.lane = lane;
    }

    Found run() {
      Transport transport = settings.transport();
      if (transport != Transport.AUTO) {
        remarks.add("the transport is set to " + transport);
      }
      Optional<Opened> found = Optional.empty();
      if (transport != Transport.GRPC && offer.getToken() == 0) {
        remarks.add("the server offers no other route");
      } else if (transport != Transport.GRPC) {
        found = direct().or(this::sharedMemory).or(this::frames);
      }
      if (found.isEmpty()) {
        choose(Route.Kind.GRPC, knownLink().localInterface());
      }
      return new Found(found, silent.stream().map(route -> testOf(route.dialer)).toList());
    }

    private Optional<Opened> direct() {
      if (settings.transport() != Transport.AUTO) {
        return Optional.empty();
      }
      Dialer dialer = (listener, millis) -> LocalServers.open(offer.getToken(), listener);
      return attempt(Route.Kind.DIRECT, "", "", dialer);
    }

    private Optional<Opened> sharedMemory() {
      if (settings.transport() == Transport.TCP) {
        return Optional.empty();
      }
      Dialer dialer =
          (listener, millis) -> {
            if (!offer.getSharedMemory()) {
              throw new IOException("the server offers none");
            }
            Poller poller = pollerOfLane.apply(lane);
            return FramedConnection.overSharedMemory(offer.getToken(), poller, listener);
          };
      return attempt(Route.Kind.SHARED_MEMORY, "", "", dialer);
    }

    Optional<Opened> detour() {
      remarks.add("no answer over gRPC at " + address);
      return firstOf(links().stream().filter(link -> !link.address().equals(address)).toList());
    }

    private Optional<Opened> frames() {

      List<Interfaces.Endpoint> links = links();
      if (links.stream().noneMatch(link -> link.address().equals(address))) {
        links.add(knownLink()); // gRPC would use it anyway
      }
      return firstOf(links);
    }

    /** Those that the settings choose, starting with this lane's own. */
    private List<Interfaces.Endpoint> links() {
      List<Address> offered = offer.getAddressesList().stream().map(Address::parse).toList();
      Interfaces.Choice choice = settings.interfaces().choose(address, offered);
      if (!choice.remark().isEmpty()) {
        remarks.add(choice.remark());
      }
      List<Interfaces.Endpoint> links = new ArrayList<>(choice.endpoints());
      Collections.rotate(links, -lane);
      return links;
    }

    private Interfaces.Endpoint knownLink() {
      return Interfaces.DEFAULT.choose(address, List.of()).endpoints().get(0);
    }

    private Optional<Opened> firstOf(List<Interfaces.Endpoint> links) {
      Poller poller = pollerOfLane.apply(lane);
      for (Interfaces.Endpoint link : links) {
        Address target = link.address();
        Dialer dialer =
            (listener, millis) ->
                FramedConnection.overTcp(
                    target,
                    credentials.engineFor(address),
                    offer.getToken(),
                    millis,
                    poller,
                    listener);
        Optional<Opened> found =
            attempt(Route.Kind.TCP, " to " + target, link.localInterface(), dialer);
        if (found.isPresent()) {
          return found;
        }
      }
      return Optional.empty();
    }

    private Optional<Opened> attempt(Route.Kind kind, String where, String name, Dialer dialer) {
      try {
        Opened opened = greet(dialer, millisOfTry(endNanos - System.nanoTime()));
        choose(kind, name);
        return Optional.of(opened);
      } catch (IOException | UnsupportedOperationException | IllegalArgumentException failure) {
        if (failure instanceof SocketTimeoutException) {
          silent.add(new Silent(kind, dialer));
        }
        remarks.add("no " + kind + where + ": " + describe(failure));
        return Optional.empty();
      }
    }

    /** Gives the route no longer than a new search would, which must then find it. */
    private BooleanSupplier testOf(Dialer dialer) {
      return () -> {
        try {
          greet(dialer, millisOfTry(connectTimeout.toNanos() / 2)).connection().abort();
          return true;
        } catch (IOException | UnsupportedOperationException | IllegalArgumentException stillNot) {
          return false;
        }
      };
    }

    private Opened greet(Dialer dialer, int millis) throws IOException {
      var handshake = new Handshake();
      Connection connection = null;
      try {
        connection = dialer.dial(handshake, millis);
        connection.send(Frame.of(credentials.sign(hello, offer)), 0);
        PsResponseMessage reply = handshake.awaitAnswer(millis);
        if (reply.getErrCode() < 0) {
          throw new IOException(reply.getErrMsg());
        }
        return new Opened(connection, handshake);
      } catch (IOException | UnsupportedOperationException | IllegalArgumentException failure) {
        if (connection != null) {
          connection.abort();
        }
        throw failure;
      }
    }

    private void choose(Route.Kind kind, String name) {
      silent.removeIf(route -> route.kind == kind); // another link is no slower
      settle(lane, kind, name, String.join("; ", remarks));
    }
  }
}
