// Package localnats runs NATS servers on loopback, for the tests and the cluster
// sample. The command must not import it.
package localnats

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	loopback  = "127.0.0.1"
	startTime = time.Minute
)

// Start runs one server with JetStream within this process. The options say what else it needs.
func Start(dir string, o *server.Options) (*server.Server, error) {
	o.Host, o.Port, o.NoLog, o.NoSigs = loopback, server.RANDOM_PORT, true, true
	o.JetStream, o.StoreDir = true, dir
	s, err := server.NewServer(o)
	if err != nil {
		return nil, err
	}
	if s.Start(); !s.ReadyForConnections(startTime) {
		s.Shutdown()
		return nil, errors.New("the NATS server did not start")
	}
	return s, nil
}

// A Cluster is three servers, each a process of its own so that it can be killed.
type Cluster struct {
	hosts   []string
	servers []*exec.Cmd
}

// nodeVariable holds a server's number, its folder and the ports of all routes, a line each.
const nodeVariable = "LOCALNATS_NODE"

// ServeIfAsked is called first by a program that calls StartCluster. In a process
// which that has started, it runs a server until stdin is closed, and exits.
func ServeIfAsked() {
	lines := strings.Split(os.Getenv(nodeVariable), "\n")
	if len(lines) < 3 {
		return
	}
	node, _ := strconv.Atoi(lines[0])
	o := &server.Options{ServerName: lines[0], Cluster: server.ClusterOpts{Name: "local-" + lines[2], Host: loopback}}
	o.Cluster.Port, _ = strconv.Atoi(lines[2+node])
	for _, port := range lines[2:] {
		o.Routes = append(o.Routes, server.RoutesFromStr("nats://"+loopback+":"+port)...)
	}
	s, err := Start(lines[1], o)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	go func() {
		for !s.JetStreamIsCurrent() || s.JetStreamIsLeader() && len(s.JetStreamClusterPeers()) < len(lines[2:]) {
			time.Sleep(20 * time.Millisecond)
		}
		fmt.Println(s.Addr())
	}()
	_, _ = io.Copy(io.Discard, os.Stdin) // it ends when the parent does, however that goes
	os.Exit(0)
}

// StartCluster runs this program three more times, and returns once they have formed a cluster.
func StartCluster(dir string) (*Cluster, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	ports, err := freePorts(3)
	if err != nil {
		return nil, err
	}
	c := &Cluster{}
	var outputs []io.Reader
	for i := range ports {
		s := exec.Command(program)
		s.Env = append(os.Environ(), fmt.Sprintf("%s=%d\n%s\n%s", nodeVariable, i, filepath.Join(dir, fmt.Sprint("server", i)), strings.Join(ports, "\n")))
		s.Stderr = os.Stderr
		_, noInput := s.StdinPipe()
		output, noOutput := s.StdoutPipe()
		if err := cmp.Or(noInput, noOutput, s.Start()); err != nil {
			c.Close()
			return nil, err
		}
		c.servers, outputs = append(c.servers, s), append(outputs, output)
	}
	defer time.AfterFunc(startTime, func() {
		for _, s := range c.servers {
			_ = s.Process.Kill() // which ends the reads below
		}
	}).Stop()
	for _, output := range outputs {
		host, err := bufio.NewReader(output).ReadString('\n')
		if err != nil {
			c.Close()
			return nil, fmt.Errorf("the NATS cluster did not form: %w", err)
		}
		c.hosts = append(c.hosts, strings.TrimSpace(host))
	}
	return c, nil
}

// freePorts is for the routes, which each server must know before any listens.
func freePorts(n int) (ports []string, err error) {
	for range n {
		listener, err := net.Listen("tcp", loopback+":0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports, nil
}

// URL names the servers that are left.
func (c *Cluster) URL() string {
	var hosts []string
	for i, s := range c.servers {
		if s.ProcessState == nil {
			hosts = append(hosts, c.hosts[i])
		}
	}
	return "nats://" + strings.Join(hosts, ",")
}

// Leader returns the server that leads the stream of a subject.
func (c *Cluster) Leader(ctx context.Context, subject string) (int, error) {
	nc, err := nats.Connect(c.URL())
	if err != nil {
		return 0, err
	}
	defer nc.Close()
	js, err := jetstream.New(nc)
	if err != nil {
		return 0, err
	}
	name, err := js.StreamNameBySubject(ctx, subject)
	if err != nil {
		return 0, err
	}
	stream, err := js.Stream(ctx, name)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(stream.CachedInfo().Cluster.Leader)
}

// Kill ends a server with no warning to the others.
func (c *Cluster) Kill(i int) {
	if s := c.servers[i]; s.ProcessState == nil {
		_ = s.Process.Kill() // it may have ended by itself
		_ = s.Wait()
	}
}

// Close kills all the servers.
func (c *Cluster) Close() {
	for i := range c.servers {
		c.Kill(i)
	}
}

// ProcessorTime returns what the servers of a closed cluster have used, all together.
func (c *Cluster) ProcessorTime() (used time.Duration) {
	for _, s := range c.servers {
		used += s.ProcessState.UserTime() + s.ProcessState.SystemTime()
	}
	return used
}
