package lab

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"
)

// Certificate writes a self-signed certificate for 127.0.0.1 and the given
// names, and its key. The certificate is its own authority.
func Certificate(t T, names ...string) (certFile, keyFile string) {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err, "generate a key")
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "lab"},
		DNSNames:              names,
		IPAddresses:           []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().AddDate(0, 1, 0),
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err, "sign a certificate")
	keyDER, err := x509.MarshalECPrivateKey(key)
	must(t, err, "encode a key")
	encode := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	return WriteFile(t, "tls.crt", encode("CERTIFICATE", certDER)), WriteFile(t, "tls.key", encode("EC PRIVATE KEY", keyDER))
}
