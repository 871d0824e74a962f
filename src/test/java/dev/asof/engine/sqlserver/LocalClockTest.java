package dev.asof.engine.sqlserver;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.util.List;
import org.junit.jupiter.api.Test;

class LocalClockTest {
  @Test
  void isExactOnAnOrdinaryDay() {
    assertThat(
            LocalClock.earliest(
                LocalDateTime.parse("2024-07-15T09:00"),
                OffsetDateTime.parse("2024-07-15T12:00-07:00")))
        .isEqualTo("2024-07-15T16:00:00Z");
  }

  @Test
  void isNeverLateAroundAClockChange() {
    for (String name : List.of("America/Los_Angeles", "Europe/Berlin", "Australia/Lord_Howe")) {
      ZoneId zone = ZoneId.of(name);
      Instant change = Instant.parse("2024-01-01T00:00:00Z");
      for (int half = 0; half < 2; half++) {
        change = zone.getRules().nextTransition(change).getInstant();
        for (int began = -150; began < 150; began += 25) {
          for (int age = 0; age < 300; age += 35) {
            Instant begin = change.plus(Duration.ofMinutes(began));
            OffsetDateTime now =
                begin.plus(Duration.ofMinutes(age)).atZone(zone).toOffsetDateTime();

            assertThat(LocalClock.earliest(begin.atZone(zone).toLocalDateTime(), now))
                .isBetween(begin.minus(Duration.ofHours(2)), begin);
          }
        }
      }
    }
  }
}
