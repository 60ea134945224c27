package diagnose

// Continuous is a Classifier for a source whose long lines come in pieces. The zero
// value is ready, and encoding/binary can store it.
type Continuous struct {
	Classifier Classifier
	// Unfinished is the level of the line that the last piece left open, or 0.
	Unfinished Level
}

// Classify takes the next line or piece of one; split says that more of it follows.
// The first piece decides the level of all.
func (c *Continuous) Classify(text string, split bool) (level Level, begins bool) {
	level = c.Unfinished
	if level == 0 {
		level, begins = c.Classifier.Classify(text)
	}
	c.Unfinished = 0
	if split {
		c.Unfinished = level
	}
	return level, begins
}
