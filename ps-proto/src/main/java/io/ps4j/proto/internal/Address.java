package io.ps4j.proto.internal;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A host and a port as a user writes them. The host is not resolved, and has no brackets. */
public record Address(String host, int port) {
  public static final Address DEFAULT = new Address("127.0.0.1", 7070);

  private static final Pattern FORM =
      Pattern.compile("(?:\\[([0-9A-Fa-f:.]+(?:%[\\w.-]+)?)]|([\\w.-]+)):(\\d{1,5})");
  private static final Pattern BARE_IPV6 = Pattern.compile("([0-9A-Fa-f.]*:[0-9A-Fa-f:.]+):(\\d+)");
  private static final int MAX_PORT = 65_535;

  /** Reads {@code HOST:PORT} or {@code [IPV6]:PORT}. Port 0 is allowed. */
  public static Address parse(String text) {
    String address = text.strip();
    Matcher form = FORM.matcher(address);
    if (!form.matches()) {
      Matcher bare = BARE_IPV6.matcher(address);
      throw new IllegalArgumentException(
          bare.matches()
              ? "an IPv6 address needs brackets: write '%s' as '[%s]:%s'"
                  .formatted(address, bare.group(1), bare.group(2))
              : "'%s' is not an address: write HOST:PORT, such as %s".formatted(address, DEFAULT));
    }
    int port = Integer.parseInt(form.group(3));
    if (port > MAX_PORT) {
      throw new IllegalArgumentException("'" + address + "': a port is at most " + MAX_PORT);
    }
    String host = form.group(1) != null ? form.group(1) : form.group(2).toLowerCase(Locale.ROOT);
    return new Address(host, port);
  }

  /** Reads an address that others connect to, so port 0 is refused. */
  public static Address parseReachable(String text) {
    Address address = parse(text);
    if (address.port == 0) {
      throw new IllegalArgumentException(
          "nobody can connect to '" + address + "': give the port that the server listens on");
    }
    return address;
  }

  /** Reads a comma-separated list of distinct servers. */
  public static List<Address> parseList(String text) {
    List<Address> addresses = new ArrayList<>();
    for (String entry : text.split(",", -1)) {
      if (!entry.isBlank()) {
        Address address = parseReachable(entry);
        if (addresses.contains(address)) {
          throw new IllegalArgumentException(address + " stands twice in the list '" + text + "'");
        }
        addresses.add(address);
      }
    }
    if (addresses.isEmpty()) {
      throw new IllegalArgumentException(
          "the list of servers is empty: write HOST:PORT,HOST:PORT,...");
    }
    return List.copyOf(addresses);
  }

  public static String join(List<Address> addresses) {
    return String.join(",", addresses.stream().map(Address::toString).toList());
  }

  @Override
  public String toString() {
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
  }
}
