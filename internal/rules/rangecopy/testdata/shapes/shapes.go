package shapes

import "strings"

type Account struct {
	Owner   string
	Due     int64
	History [16]int64
}

func (a *Account) first() int64 { return a.History[0] }
func (a *Account) settle()      { a.Due = 0 }

type Ledger struct {
	Accounts []Account
	Total    int64
}

func Sum(accounts []Account, owner string) (sum int64) {
	for _, a := range accounts { // every one
		if strings.HasPrefix(a.Owner, owner) {
			sum += a.Due + a.first()
		}
	}
	return sum
}

func Whole(l *Ledger) (big []Account) {
	var found []Account
	byOwner := map[string]int{}
	for i, a := range l.Accounts {
		l.Total += a.Due
		byOwner[a.Owner] = i
		if a.Due > 0 {
			found = append(found, a)
		}
	}
	return found
}

func WritesLater(accounts []Account) (sum int64) {
	for i, a := range accounts {
		sum += a.Due
		accounts[i].Due = 0
	}
	return sum
}

func WritesFirst(accounts []Account) (sum int64) {
	for i, a := range accounts {
		accounts[i].settle()
		sum += a.Due
	}
	return sum
}

func WritesThroughSlice(accounts []Account) (sum int64) {
	if len(accounts) == 0 {
		return 0
	}
	history := accounts[0].History[:]
	for _, a := range accounts {
		history[0]++
		sum += a.History[0]
	}
	return sum
}

func ChangesCopy(accounts []Account) (sum int64) {
	for _, a := range accounts {
		a.settle()
		sum += a.Due
	}
	return sum
}

func Keeps(accounts []Account) (all []*Account) {
	for _, a := range accounts {
		all = append(all, &a)
	}
	return all
}

func CallsOut(accounts []Account, see func(int)) (sum int64) {
	for i, a := range accounts {
		see(i)
		sum += a.Due
	}
	return sum
}

var weights = [256]int64{1, 2, 3}

func LargeArray(scale int64) (sum int64) {
	for _, w := range weights {
		sum += w * scale
	}
	return sum
}

func wipe[S ~[]E, E any](s S) { clear(s) }

func WipedByGeneric(n int) (sum int) {
	rows := [][32]int{{n}, {n}}
	for _, row := range rows {
		wipe(rows)
		sum += row[0]
	}
	return sum
}
