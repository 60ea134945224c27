package live

import (
	"bytes"
	"reflect"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// The wall clock can be set back, which would put all that has happened so far after all that
// happens next. So each file notes the clock's setting, and its times are moved back as it is
// read by as much as the clock has been since. They then compare with each other and with
// time.Now as those of a steady clock would. A step forwards keeps their order, and is left alone.

// ClockSetting is how far the wall clock is ahead of the monotonic one. Only a step or a suspend changes it.
type ClockSetting int64

// ReadClockSetting is exact, since the coarse clocks move together and only at a tick.
func ReadClockSetting() ClockSetting {
	read := func(clock int32) int64 {
		var now unix.Timespec
		_ = unix.ClockGettime(clock, &now) // every Linux has these clocks
		return now.Nano()
	}
	for {
		monotonic := read(unix.CLOCK_MONOTONIC_COARSE)
		wall := read(unix.CLOCK_REALTIME_COARSE)
		if read(unix.CLOCK_MONOTONIC_COARSE) == monotonic {
			return ClockSetting(wall - monotonic)
		}
	}
}

// Update takes the present setting, and returns how far the clock has been set back since the last.
func (s *ClockSetting) Update() time.Duration {
	step := s.setBackSince()
	*s = ReadClockSetting()
	return step
}

// setBackSince returns how far the clock has been set back since it had this setting, or 0.
func (s ClockSetting) setBackSince() time.Duration {
	const negligible = 10 * time.Millisecond // file times are no finer
	if step := time.Duration(s - ReadClockSetting()); step > negligible {
		return step
	}
	return 0
}

const clockField = `{"clock_setting":`

// withClockSetting adds the setting to the JSON of a struct, as its first field.
func withClockSetting(data []byte, of any) []byte {
	if reflect.Indirect(reflect.ValueOf(of)).Kind() != reflect.Struct || string(data) == "{}" {
		return data
	}
	setting := strconv.AppendInt([]byte(clockField), int64(ReadClockSetting()), 10)
	return append(append(setting, ','), data[1:]...)
}

// correctTimes brings the times that were decoded from data to the clock's present setting.
func correctTimes(data []byte, decoded any) {
	rest, noted := bytes.CutPrefix(data, []byte(clockField))
	if !noted {
		return
	}
	number, _, _ := bytes.Cut(rest, []byte{','})
	setting, _ := strconv.ParseInt(string(number), 10, 64) // 0 moves nothing
	if step := ClockSetting(setting).setBackSince(); step > 0 {
		MoveTimesBack(decoded, step)
	}
}

// MoveTimesBack changes every time in the exported fields of what a pointer leads to.
func MoveTimesBack(pointer any, step time.Duration) { moveTimesBack(reflect.ValueOf(pointer), step) }

func moveTimesBack(v reflect.Value, step time.Duration) {
	switch v.Kind() {
	case reflect.Pointer:
		moveTimesBack(v.Elem(), step)
	case reflect.Slice:
		for i := range v.Len() {
			moveTimesBack(v.Index(i), step)
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			moved := reflect.New(value.Type()).Elem()
			moved.Set(value)
			moveTimesBack(moved, step)
			v.SetMapIndex(key, moved)
		}
	case reflect.Struct:
		if t, isTime := v.Addr().Interface().(*time.Time); isTime && !t.IsZero() {
			*t = t.Add(-step)
		}
		for field, value := range v.Fields() {
			if field.IsExported() {
				moveTimesBack(value, step)
			}
		}
	}
}

// OnPresentClock returns a time that this process took from time.Now, as the clock's present setting has it.
func OnPresentClock(t time.Time) time.Time {
	now := time.Now()
	return now.Add(t.Sub(now))
}
