// Package dropmap replaces a set that nothing looks into by a list.
//
// Keep keys that are only ranged over in a slice.
//
// Before:
//
//	pending := map[string]struct{}{}
//	for name, job := range jobs {
//		if !job.Done {
//			pending[name] = struct{}{}
//		}
//	}
//	for name := range pending {
//
// After:
//
//	var pending []string
//	for name, job := range jobs {
//		if !job.Done {
//			pending = append(pending, name)
//		}
//	}
//	for _, name := range pending {
//
// One loop must fill the map, with the keys of another or of reflect.Value.MapKeys. After that it may
// only be counted, and have its keys ranged over.
package dropmap
