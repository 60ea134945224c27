package foreign_test

import (
	"os/exec"
	"regexp"
	"testing"
)

func TestCronBecomesACalendarThatSystemdTakes(t *testing.T) {
	for schedule, want := range map[string]string{
		`cron: "0 2 * * *", timezone: UTC`: "*-*-* 02:00:00 UTC",
		`cron: "*/20 9-17 * * mon-FRI"`:    "Mon..Fri *-*-* 09..17:00,20,40:00",
		`cron: "30 5 4 1,15 JAN/6 ?"`:      "*-01,07-01,15 04:05:30",
		`cron: "0 0 * * */3"`:              "Wed,Sat,Sun *-*-* 00:00:00",
		`cron: "0 0 * * 0-7"`:              "*-*-* 00:00:00",
		`cron: "0 0 1-31 * MON"`:           "*-*-* 00:00:00",
		`cron: "0 0 1 * 0-6"`:              "*-*-* 00:00:00",
		`cron: "CRON_TZ=UTC @daily"`:       "*-*-* 00:00:00 UTC",
		`cron: "@daily", timezone: Local`:  "*-*-* 00:00:00",
		`cron: "@weekly"`:                  "Sun *-*-* 00:00:00",
	} {
		got := mustLoad(t, compose, files{compose: "processes: {a: {command: x, schedule: {" + schedule + "}}}"}).Action("a/run").Schedule
		check(t, schedule, got, want)
		if out, err := exec.Command("systemd-analyze", "calendar", got).CombinedOutput(); err != nil {
			t.Errorf("systemd refuses %q: %v: %s", got, err, out)
		}
	}
}

func TestCronWithDaysAndWeekdaysFiresOnceOnEither(t *testing.T) {
	p := mustLoad(t, compose, files{compose: "processes: {a: {command: x, schedule: {cron: '0 9 1-2 * MON', timezone: UTC}}}"})
	days, weekdays := p.Action("a/run"), p.Action("a/run-weekday")
	check(t, "command", weekdays.Command, days.Command)
	// 2 June 2025 is both.
	systemd := exec.Command("systemd-analyze", "calendar", "--base-time=2025-05-31 00:00 UTC", "--iterations=2", days.Schedule, weekdays.Schedule)
	systemd.Env = []string{"TZ=UTC"}
	out, err := systemd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	check(t, "firings", regexp.MustCompile(`2025-\d\d-\d\d`).FindAllString(string(out), -1), []string{"2025-06-01", "2025-06-02", "2025-06-09", "2025-06-16"})
}

func TestCronThatDoesNotFitIsRefused(t *testing.T) {
	for _, cron := range []string{"* * *", "60 * * * *", "* * 0 * *", "*/0 * * * *", "5-1 * * * *", "* * L * *", "@reboot"} {
		_, err := tryLoad(compose, files{compose: "processes: {a: {command: x, schedule: {cron: '" + cron + "'}}}"})
		checkRefusal(t, err, `process "a": schedule.cron does not fit`)
	}
}
