// Package grades sums up the results of an exam.
package grades

// Passed returns how many results are passes, and how many are not.
func Passed(results []bool) (passes, failures int) {
	counts := map[bool]int{}
	for _, passed := range results {
		counts[passed]++
	}
	return counts[true], counts[false]
}
