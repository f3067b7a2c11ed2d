module example.com/vetted

go 1.26.0

require github.com/onsi/gomega v1.44.0
