//go:build go1.21

package harness

import "reflect"

// store takes a step that changes one of the case's variables.
func (m *machine) store(s Step) Reply {
	var target reflect.Value
	if _, ok := try(func() {
		target = m.lookUp(s.Args[0].Var).value
		if s.Field != "" {
			for target.Kind() != reflect.Struct {
				target = target.Elem()
			}
			target = unlock(target.FieldByName(s.Field))
		}
		if s.Func == Assign {
			target.Set(m.build(s.Args[1], target.Type()))
		}
	}); !ok {
		return Reply{Status: Void}
	}
	if s.Func == Assign {
		return Reply{}
	}
	if message, ok := try(target.Clear); !ok {
		return Reply{Status: Panicked, Message: message}
	}
	return Reply{}
}

// arrange takes a step that changes what a call finds around it.
func (m *machine) arrange(s Step) Reply {
	_, ok := try(func() {
		if s.Func == Plant {
			if err := plant(s.Args[0].Text, s.Args[1].Text); err != nil {
				panic(err)
			}
			return
		}
		variable := reflect.ValueOf(m.spec.Variables[s.Field]).Elem()
		saved := reflect.New(variable.Type()).Elem()
		saved.Set(variable)
		variable.Set(m.build(s.Args[0], variable.Type()))
		m.restore = append(m.restore, func() { variable.Set(saved) })
	})
	if !ok {
		return Reply{Status: Void}
	}
	return Reply{}
}
