package relay

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/tickreplay/tickreplay/feedsim/output"
)

func TestParseAddress(t *testing.T) {
	a, err := ParseAddress("nats://me:hunter%2F2@a:1,nats://[::1]:2/ticks.0?ca=ca.pem&replicas=5", "dir")
	check(t, err)
	if s := a.server; fmt.Sprint(a) != "nats://a:1,[::1]:2/ticks.0" || s.User != "me" || s.Password != "hunter/2" || !s.TLS || s.CA != filepath.Join("dir", "ca.pem") || s.Replicas != 5 {
		t.Errorf("got %v with %+v", a, s)
	}
	for rest, want := range map[string]string{
		"me:hunter/2@host/s":       "not of the form",
		"me:hunter?2@host/s":       "not of the form",
		"me:hunter@2@host/s":       "not of the form",
		"me:hunter%@host/s":        "not of the form",
		"me:hunter2/s":             "not of the form",
		"/s":                       "not of the form",
		"me:hunter2@host":          "must end in a subject",
		"host/ticks.*":             "must end in a subject",
		"host/s?password=hunter2":  `unknown key "password"`,
		"host/s?tls=false":         "can only be true",
		"host/s?cert=c.pem":        "go together",
		"host/s?replicas=0":        "from 1 to 5",
		"me:hunter2@host/s?creds=": "needs the path",
	} {
		_, err := ParseAddress(Scheme+rest, "")
		fails(t, err, want)
	}
}

func roundTrip(t *testing.T, rest string) error {
	t.Helper()
	a := address(t, rest)
	p := publisher(t, a, Split{}, output.Options{})
	if err := p.Start(0); err != nil {
		return err
	}
	check(t, send(p, 0, 2), p.End(2, false))
	holds(t, subscriber(a), rowsText(0, 1))
	return nil
}

func TestCredentials(t *testing.T) {
	host := serve(t, &server.Options{Users: []*server.User{
		{Username: "me", Password: "hunter@2"},
		{Username: "reader", Password: "hunter3", Permissions: &server.Permissions{Publish: &server.SubjectPermission{Deny: []string{"theirs"}}}},
	}})
	check(t, roundTrip(t, "me:hunter%402@"+host+"/s"))
	fails(t, roundTrip(t, "me:hunter1@"+host+"/s"), "nats://"+host+"/s: cannot connect: nats: Authorization Violation")
	fails(t, roundTrip(t, "reader:hunter3@"+host+"/theirs"), "Permissions Violation")
	fails(t, roundTrip(t, host+"/s?creds=none.creds"), "none.creds")
	fails(t, roundTrip(t, "me:hunter%402@"+host+"/s?tls=true"), "secure connection not available")

	host = serve(t, &server.Options{Authorization: "hunter2"})
	check(t, roundTrip(t, "hunter2@"+host+"/s"))
	fails(t, roundTrip(t, "hunter1@"+host+"/s"), "Authorization Violation")
}

func TestTLS(t *testing.T) {
	// One certificate is the authority's, the server's and the client's.
	public, private, err := ed25519.GenerateKey(nil)
	check(t, err)
	template := &x509.Certificate{
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true,
	}
	template.Subject.CommonName = "test"
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	keyDER, errKey := x509.MarshalPKCS8PrivateKey(private)
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	t.Chdir(t.TempDir())
	check(t, err, errKey, os.WriteFile("cert.pem", certPEM, 0o600), os.WriteFile("key.pem", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), 0o600))
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(certPEM)
	host := serve(t, &server.Options{TLS: true, TLSVerify: true, TLSTimeout: 30, TLSConfig: &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: pool,
	}})
	check(t, roundTrip(t, host+"/s?ca=cert.pem&cert=cert.pem&key=key.pem"))
	fails(t, roundTrip(t, host+"/s?cert=cert.pem&key=key.pem"), "x509")
	fails(t, roundTrip(t, host+"/s?ca=cert.pem"), "cannot connect")
}
