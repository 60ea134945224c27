package foreign_test

import (
	"os/exec"
	"testing"
)

func TestCronBecomesACalendarThatSystemdTakes(t *testing.T) {
	for schedule, want := range map[string]string{
		`cron: "0 2 * * *", timezone: UTC`: "*-*-* 02:00:00 UTC",
		`cron: "*/20 9-17 * * mon-FRI"`:    "Mon..Fri *-*-* 09..17:00,20,40:00",
		`cron: "30 5 4 1,15 JAN/6 ?"`:      "*-01,07-01,15 04:05:30",
		`cron: "0 0 * * */3"`:              "Wed,Sat,Sun *-*-* 00:00:00",
		`cron: "0 0 * * 0-7"`:              "*-*-* 00:00:00",
		`cron: "@weekly"`:                  "Sun *-*-* 00:00:00",
	} {
		got := mustLoad(t, compose, files{compose: "processes: {a: {command: x, schedule: {" + schedule + "}}}"}).Action("a/run").Schedule
		check(t, schedule, got, want)
		if out, err := exec.Command("systemd-analyze", "calendar", got).CombinedOutput(); err != nil {
			t.Errorf("systemd refuses %q: %v: %s", got, err, out)
		}
	}
}

func TestCronThatDoesNotFitIsRefused(t *testing.T) {
	for _, cron := range []string{"* * *", "60 * * * *", "* * 0 * *", "*/0 * * * *", "5-1 * * * *", "* * L * *", "@reboot"} {
		_, err := tryLoad(compose, files{compose: "processes: {a: {command: x, schedule: {cron: '" + cron + "'}}}"})
		checkRefusal(t, err, `process "a": schedule.cron does not fit`)
	}
}
