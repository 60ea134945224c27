package ports

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
)

// tableListeners reads the kernel's TCP tables in /proc.
func tableListeners() ([]Listener, error) { return readTables("/proc/net") }

// ListeningBeside returns the listeners in a process's network namespace, such as a container's.
func ListeningBeside(pid int) ([]Listener, error) {
	return readTables("/proc/" + strconv.Itoa(pid) + "/net")
}

func readTables(dir string) ([]Listener, error) {
	v4, err := os.ReadFile(dir + "/tcp")
	if err != nil {
		return nil, err
	}
	v6, err := os.ReadFile(dir + "/tcp6")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	listeners := []Listener{}
	for line := range strings.Lines(string(v4) + string(v6)) {
		const listenState = "0A"
		fields := strings.Fields(line)
		if len(fields) < 10 || fields[3] != listenState {
			continue
		}
		hexAddress, hexPort, _ := strings.Cut(fields[1], ":")
		address, addressErr := hex.DecodeString(hexAddress)
		port, portErr := strconv.ParseUint(hexPort, 16, 16)
		inode, inodeErr := strconv.ParseUint(fields[9], 10, 64)
		if err := errors.Join(addressErr, portErr, inodeErr); err != nil {
			return nil, fmt.Errorf("unexpected line in /proc/net/tcp: %w", err)
		}
		// The address is printed as 32-bit words in the machine's byte order.
		for word := address; len(word) >= 4; word = word[4:] {
			binary.NativeEndian.PutUint32(word, binary.BigEndian.Uint32(word))
		}
		l := newListener(address, uint16(port), inode)
		l.UID, _ = strconv.Atoi(fields[7]) // it only helps to name the holder
		listeners = append(listeners, l)
	}
	return listeners, nil
}
