"""The rig: real agent CLIs on mock model servers, in throwaway homes."""
