package units

import (
	"errors"

	"kranz/units/assess"
	"kranz/units/checkout"
	"kranz/units/fault"
	"kranz/units/plan"
)

// Error is a failure as a view shows it.
type Error struct {
	Code    fault.Code `json:"code"`
	Message string     `json:"message"`
	Hint    fault.Text `json:"hint,omitzero"`
	Details *Details   `json:"details,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// Details are a fault's facts, with those that only this package can give.
type Details struct {
	fault.Facts
	Plan              *plan.Plan           `json:"plan,omitempty"`
	ConfirmationToken string               `json:"confirmation_token,omitempty"`
	Services          []Awaited            `json:"services,omitempty"`
	Why               []assess.Explanation `json:"why,omitempty"`
}

func withDetails(f *fault.Error, d Details) *Error {
	if f.Facts != nil {
		d.Facts = *f.Facts
	}
	return &Error{Code: f.Code, Message: f.Message, Hint: f.Hint, Details: &d}
}

// Explain turns any error of this package or those below it into an Error.
func Explain(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if e, ok := errors.AsType[*plan.Refusal](err); ok {
		return withDetails(e.Fault, Details{Plan: e.Plan, ConfirmationToken: e.Plan.ConfirmationToken})
	}
	f := checkout.Classify(err)
	if f.Facts != nil {
		return withDetails(f, Details{})
	}
	return &Error{Code: f.Code, Message: f.Message, Hint: f.Hint}
}

// HasCode reports whether Explain gives err this code.
func HasCode(err error, code fault.Code) bool { return err != nil && Explain(err).Code == code }
