package output

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"strconv"
	"syscall"
	"time"
)

const (
	connectTimeout = 10 * time.Second
	// patience is how long a consumer has to take the last rows once the run is cancelled.
	patience = 2 * time.Second
	linger   = 500 * time.Millisecond
)

// A socket is a destination of one TCP connection.
type socket struct {
	ctx       context.Context
	address   string
	listen    bool
	listening func(net.Addr)
	conn      net.Conn
	unwatch   func() bool
	hungUp    chan struct{}
}

func newSocket(destination string, o Options) (*socket, error) {
	u, err := url.Parse(destination)
	if err != nil || u.Scheme != "tcp" || u.User != nil {
		return nil, errors.New("an output goes to a file, tcp://host:port, tcp://host:port?listen or, in a scenario, nats://host:port/subject")
	}
	listen := u.RawQuery == "listen" || u.RawQuery == "listen=true"
	if u.RawQuery != "" && !listen || len(u.Path) > 1 || u.Fragment != "" {
		return nil, fmt.Errorf("in %q only ?listen may follow the port", destination)
	}
	if port, err := strconv.ParseUint(u.Port(), 10, 16); err != nil || port == 0 && !listen {
		return nil, fmt.Errorf("%q needs a port from 1 to 65535, as in tcp://localhost:9000", destination)
	}
	return &socket{ctx: o.Context, address: u.Host, listen: listen, listening: o.Listening}, nil
}

func (s *socket) open() (err error) {
	if s.listen {
		s.conn, err = s.accept()
	} else {
		s.conn, err = (&net.Dialer{Timeout: connectTimeout}).DialContext(s.ctx, "tcp", s.address)
	}
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return fmt.Errorf("%w: start the consumer first, or add ?listen to wait for it", err)
	case err != nil:
		return err
	}
	s.hungUp = make(chan struct{})
	go func() {
		defer close(s.hungUp)
		_, _ = io.Copy(io.Discard, s.conn) // a broken connection fails the next write
	}()
	s.unwatch = context.AfterFunc(s.ctx, func() {
		time.AfterFunc(patience, func() { _ = s.conn.SetWriteDeadline(time.Unix(1, 0)) })
	})
	return nil
}

func (s *socket) accept() (net.Conn, error) {
	listener, err := new(net.ListenConfig).Listen(s.ctx, "tcp", s.address)
	if err != nil {
		return nil, err
	}
	stop := func() { _ = listener.Close() }
	defer stop()
	defer context.AfterFunc(s.ctx, stop)()
	if s.listening != nil {
		s.listening(listener.Addr())
	}
	conn, err := listener.Accept()
	if err != nil && s.ctx.Err() != nil {
		return nil, fmt.Errorf("no consumer connected to %s: %w", listener.Addr(), s.ctx.Err())
	}
	return conn, err
}

func (s *socket) write(text []byte) error {
	_, err := s.conn.Write(text)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fmt.Errorf("the consumer at %s did not take the last rows: %w", s.conn.RemoteAddr(), s.ctx.Err())
	}
	return fmt.Errorf("the consumer went away before the end of the feed: %w", err)
}

// close gives the consumer a moment to hang up first. Whatever it says to a closed
// socket resets the connection, and loses the rows that are still on their way.
func (s *socket) close() error {
	s.unwatch()
	if s.conn.(*net.TCPConn).CloseWrite() == nil {
		select {
		case <-s.hungUp:
		case <-time.After(linger):
		}
	}
	return s.conn.Close()
}
