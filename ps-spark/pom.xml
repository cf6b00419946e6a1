<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.ps4j</groupId>
    <artifactId>ps4j</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>ps-spark</artifactId>
  <description>Training, servers and tables on Apache Spark 3.5 and 4</description>

  <properties>
    <module.name>io.ps4j.spark</module.name>
    <test.jvmFlags>-Xmx1g -XX:TieredStopAtLevel=1 --add-exports=java.base/sun.nio.ch=ALL-UNNAMED</test.jvmFlags>
    <!-- Spark's own. -->
    <jackson.version>2.15.2</jackson.version>
    <netty.version>4.1.96.Final</netty.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.ps4j</groupId>
      <artifactId>ps-server-shaded</artifactId>
      <version>${project.version}</version>
    </dependency>
    <!-- Only calls that are the same in Spark 4 and Scala 2.13, so that one jar serves both. -->
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_2.12</artifactId>
      <version>${spark.version}</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>
</project>
