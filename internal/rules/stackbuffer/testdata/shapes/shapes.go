package shapes

import "strconv"

func Key(tenant string, id int64) string {
	var key []byte
	key = append(key, tenant...)
	key = strconv.AppendInt(key, id, 10)
	return string(key)
}

func Returned(tenant string) []byte {
	var key []byte
	key = append(key, tenant...)
	return key
}

func NilShows(tenant string) bool {
	var key []byte
	key = append(key, tenant...)
	return key == nil
}
