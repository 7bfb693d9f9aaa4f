package main

import (
	"os"
	"testing"
)

func TestMain(m *testing.M) {
	serveIfAsked()
	runIfAsked()
	os.Exit(m.Run())
}

func TestKilledLeaderAndServer(t *testing.T) {
	t.Parallel()
	if err := show(t.Context(), t.Output(), killLeaderAndServer); err != nil {
		t.Fatal(err)
	}
}
