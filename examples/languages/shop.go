// A shop that profiles itself. It writes cpu.pprof, heap.pprof and mutex.pprof.
package main

import (
	"bytes"
	"context"
	"log"
	"os"
	"runtime"
	"runtime/pprof"
	"sync"
	"time"
)

var (
	catalog   [][]byte
	stockLock sync.Mutex
	total     uint64
)

//go:noinline
func priceCart(items int) uint64 {
	price := uint64(items)
	for i := 0; i < items; i++ {
		price = price*6364136223846793005 + 1
	}
	return price
}

func loadCatalog() {
	for i := 0; i < 16; i++ {
		catalog = append(catalog, bytes.Repeat([]byte{'x'}, 4<<20))
	}
}

func updateStock(group *sync.WaitGroup) {
	for i := 0; i < 10; i++ {
		stockLock.Lock()
		time.Sleep(5 * time.Millisecond)
		stockLock.Unlock()
	}
	group.Done()
}

func create(name string) *os.File {
	file, err := os.Create(name)
	check(err)
	return file
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	check(pprof.StartCPUProfile(create("cpu.pprof")))
	for route, items := range map[string]int{"/checkout": 600_000_000, "/search": 200_000_000} {
		pprof.Do(context.Background(), pprof.Labels("route", route), func(context.Context) {
			total += priceCart(items)
		})
	}
	pprof.StopCPUProfile()

	runtime.SetMutexProfileFraction(1)
	var group sync.WaitGroup
	group.Add(4)
	for i := 0; i < 4; i++ {
		go updateStock(&group)
	}
	group.Wait()
	check(pprof.Lookup("mutex").WriteTo(create("mutex.pprof"), 0))

	loadCatalog()
	runtime.GC()
	check(pprof.Lookup("heap").WriteTo(create("heap.pprof"), 0))
}
