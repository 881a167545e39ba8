package app

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/hone/hone/services/sipload/internal/inject"
	"github.com/hone/hone/services/sipload/internal/options"
	"github.com/hone/hone/services/sipload/internal/scenario"
)

// load reads the run's files, and checks that they suit its flags.
func (r *run) load() (err error) {
	o := r.options
	if err := loadInjectionFiles(o); err != nil {
		return err
	}
	if r.scenario, err = loadScenario(o.Main, o.Scenario); err != nil {
		return err
	}
	if source := cmp.Or(o.Receive, o.OutOfCall); source != (options.Source{}) {
		if r.second, err = loadScenario(source, o.Scenario); err != nil {
			return err
		}
	}
	warnings := o.Warnings
	for _, f := range o.Scenario.Files {
		warnings = append(warnings, f.Warnings()...)
	}
	for _, warning := range warnings {
		say("%s", warning)
	}
	return cmp.Or(r.checkFit(), r.checkSecond())
}

func loadInjectionFiles(o *options.Options) error {
	for _, path := range o.InjectionFiles {
		f, err := inject.Load(path)
		if err != nil {
			return err
		}
		o.Scenario.Files = append(o.Scenario.Files, f)
	}
	for name, field := range o.Indexes {
		f, err := o.Scenario.Files.Find(name)
		if err != nil {
			return fmt.Errorf("-infindex: %w", err)
		}
		f.BuildIndex(field)
	}
	return nil
}

func loadScenario(source options.Source, o scenario.Options) (sc *scenario.Scenario, err error) {
	if source.File != "" {
		sc, err = scenario.Load(source.File, o)
	} else {
		sc, err = scenario.LoadBuiltin(source.Builtin, o)
	}
	if err != nil {
		return nil, err
	}
	for _, warning := range sc.Warnings {
		say("%s", warning)
	}
	return sc, nil
}

func (r *run) checkSecond() error {
	switch {
	case r.second == nil:
	case !r.scenario.IsClient():
		return errors.New("-rxsf and -oocsf need a first scenario that begins by sending")
	case r.second.Trigger() != scenario.Recv || r.second.UsesTwin():
		return errors.New("the scenario of -rxsf or -oocsf must begin with <recv>, and cannot use 3PCC")
	}
	return nil
}

// checkFit refuses flags that the scenario could not honor.
func (r *run) checkFit() error {
	o, sc := r.options, r.scenario
	switch {
	case sc.UsesTwin() && o.Twin == "":
		return errors.New("the scenario has <sendCmd> or <recvCmd>: add -3pcc HOST:PORT")
	case o.Engine.Users > 0 && !sc.PlacesCalls():
		return errors.New("-users needs a scenario that places calls")
	case len(sc.Timers) == 0 && (o.Thresholds.MaxP95 != nil || o.Thresholds.MaxP99 != nil):
		return errors.New("-health_max_p95 and -health_max_p99 need a step with rtd in the scenario")
	}
	for _, f := range o.Scenario.Files {
		switch {
		case f.Order != inject.ByUser || o.Engine.Calls == 0:
		case o.Engine.Users == 0:
			return fmt.Errorf("%s:1: a USER file needs -users", f.Path)
		case f.Len() < o.Engine.Users:
			return fmt.Errorf("%s has %d rows, too few for %d users", f.Path, f.Len(), o.Engine.Users)
		}
	}
	for name := range o.Engine.Globals {
		if inSecond := r.second != nil && r.second.Global(name) != scenario.None; !inSecond && sc.Global(name) == scenario.None {
			return fmt.Errorf(`-set %s: the scenario has no <Global variables="%[1]s"/>`, name)
		}
	}
	return nil
}
