package fault

// Warn takes the warnings of one call.
type Warn func(Text)

// Printf words a warning as Textf does.
func (w Warn) Printf(format string, args ...any) { w(Textf(format, args...)) }
