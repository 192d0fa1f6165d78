"""The time range that is measured, and its division into periods."""

from dataclasses import dataclass

from holdshort.base.errors import HoldshortError
from holdshort.features.oversight.vigilance.figures import Period

HOUR = 3600
DAY = 24 * HOUR
USUAL_DAYS = 30
MOST_DAYS = 1100
MOST_PERIODS = 800

_SECONDS = {Period.HOUR: HOUR, Period.DAY: DAY, Period.WEEK: 7 * DAY}
_FIRST_MONDAY = 4 * DAY


class BadSpan(HoldshortError):
    pass


@dataclass(frozen=True, slots=True)
class TimeSpan:
    """From `since` up to, but not including, `until`."""

    since: float
    until: float
    period: Period

    def __post_init__(self) -> None:
        if not self.since < self.until:
            raise BadSpan('"since" must be before "until", which is now unless you give it.')
        if self.until - self.since > MOST_DAYS * DAY:
            raise BadSpan(f"At most {MOST_DAYS:,} days can be measured at once.")
        if (count := len(self.starts)) > MOST_PERIODS:
            raise BadSpan(
                f"That is {count:,} {self.period}s, and the most is {MOST_PERIODS}. "
                "Choose a longer period or a shorter range."
            )

    @property
    def starts(self) -> range:
        """The start of each period. The first and the last may be measured only in part."""
        return self._every(_SECONDS[self.period])

    @property
    def cells(self) -> range:
        """The starts of pieces that each lie within one period and one day."""
        return self._every(min(_SECONDS[self.period], DAY))

    @property
    def whole_hours(self) -> tuple[int, int]:
        """The span, widened to the hours that calls are counted in."""
        hours = self._every(HOUR)
        return hours[0], hours[-1] + HOUR

    def start_of(self, moment: float) -> int:
        return _floor(moment, _SECONDS[self.period])

    def _every(self, seconds: int) -> range:
        return range(_floor(self.since, seconds), -int(-self.until // 1), seconds)


def _floor(moment: float, seconds: int) -> int:
    return int((moment - _FIRST_MONDAY) // seconds) * seconds + _FIRST_MONDAY
