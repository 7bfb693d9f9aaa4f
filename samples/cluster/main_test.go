package main

import (
	"os"
	"testing"

	"github.com/tickreplay/tickreplay/internal/localnats"
)

func TestMain(m *testing.M) {
	localnats.ServeIfAsked()
	runIfAsked()
	os.Exit(m.Run())
}

func TestKilledLeaderAndServer(t *testing.T) {
	t.Parallel()
	if err := show(t.Context(), t.Output(), killLeaderAndServer); err != nil {
		t.Fatal(err)
	}
}
