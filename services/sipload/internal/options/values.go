package options

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"
)

// setter stores a flag's values.
type setter func(values []string) error

func on(p *bool) setter {
	return func([]string) error {
		*p = true
		return nil
	}
}

func ignored([]string) error { return nil }

func text(p *string) setter {
	return func(v []string) error {
		*p = v[0]
		return nil
	}
}

func list(p *[]string) setter {
	return func(v []string) error {
		*p = append(*p, v[0])
		return nil
	}
}

func pair(p *map[string]string) setter {
	return func(v []string) error {
		if *p == nil {
			*p = make(map[string]string)
		}
		(*p)[v[0]] = v[1]
		return nil
	}
}

// value makes a setter of a parser.
func value[T any](p *T, parse func(string) (T, error)) setter {
	return func(v []string) (err error) {
		*p, err = parse(v[0])
		return err
	}
}

// optional is like value for a setting that is nil unless it is given.
func optional[T any](p **T, parse func(string) (T, error)) setter {
	return func(v []string) error {
		*p = new(T)
		return value(*p, parse)(v)
	}
}

func between(low, high int) func(string) (int, error) {
	return func(s string) (int, error) {
		n, err := strconv.Atoi(s)
		switch {
		case err == nil && low <= n && n <= high:
			return n, nil
		case high == math.MaxInt:
			return 0, fmt.Errorf("want a whole number, %d or more", low)
		}
		return 0, fmt.Errorf("want a whole number from %d to %d", low, high)
	}
}

var (
	count = between(0, math.MaxInt)
	port  = between(0, math.MaxUint16)
	rate  = upTo(1e9)
)

func upTo(high float64) func(string) (float64, error) {
	return func(s string) (float64, error) {
		if n, err := strconv.ParseFloat(s, 64); err == nil && 0 <= n && n <= high {
			return n, nil
		}
		return 0, fmt.Errorf("want a number from 0 to %.0f", high)
	}
}

// duration reads a time whose unit, if it has none, is the given one.
func duration(unit string) func(string) (time.Duration, error) {
	return func(s string) (time.Duration, error) {
		if _, err := strconv.ParseFloat(s, 64); err == nil {
			s += unit
		}
		if d, err := time.ParseDuration(s); err == nil && d >= 0 {
			return d, nil
		}
		return 0, errors.New("want a time, such as 500ms, 2s or 1m")
	}
}

var milliseconds, seconds = duration("ms"), duration("s")

func boolean(s string) (bool, error) {
	truth, err := strconv.ParseBool(s)
	if err != nil {
		return false, errors.New("want true or false")
	}
	return truth, nil
}

// only accepts a flag with the one value that is supported.
func only(supported string) setter {
	return func(v []string) error {
		if v[0] != supported {
			return fmt.Errorf("only %s is supported", supported)
		}
		return nil
	}
}
