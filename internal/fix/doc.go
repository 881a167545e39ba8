// Package fix is the loop: diagnose, rewrite what is hot, prove it, and again.
package fix
