// Package shelves lists the stock of a library.
package shelves

// A Book is one copy.
type Book struct {
	Title string
	Pages int
}

// A Shelf holds books in order.
type Shelf struct{ Books []Book }

// Titles returns every title, or nil if there is none.
func Titles(shelves []Shelf) []string {
	var titles []string
	for _, shelf := range shelves {
		for _, book := range shelf.Books {
			titles = append(titles, book.Title)
		}
	}
	return titles
}
